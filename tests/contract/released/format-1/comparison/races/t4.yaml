prompt: Make the answer 4.
checks:
  test: grep -qx 4 answer
