prompt: Make the answer 2.
checks:
  test: grep -qx 2 answer
