prompt: Make the answer 3.
checks:
  test: grep -qx 3 answer
