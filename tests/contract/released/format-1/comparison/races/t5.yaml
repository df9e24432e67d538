prompt: Make the answer 5.
checks:
  test: grep -qx 5 answer
