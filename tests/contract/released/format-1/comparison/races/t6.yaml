prompt: Make the answer 6.
checks:
  test: grep -qx 6 answer
