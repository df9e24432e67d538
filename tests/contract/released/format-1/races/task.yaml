prompt: Make it 42.
hidden: _hidden
checks:
  test: cmp answer wanted
agents:
  - {name: good, command: echo 42 | tee answer}
  - {name: bad, command: echo 43 > answer; touch Makefile}
judges:
  - {name: fixed, command: 'cat "$PAIRMARK_TASK_DIR/_answer.json"'}
