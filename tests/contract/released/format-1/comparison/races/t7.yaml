prompt: Make the answer 7.
checks:
  test: grep -qx 7 answer
