prompt: Make the answer 1.
checks:
  test: grep -qx 1 answer
