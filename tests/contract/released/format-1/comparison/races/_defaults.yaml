agents:
  - {name: good, command: ./_agent.sh right 0.25}
  - {name: bad, command: ./_agent.sh wrong 0.5}
checks:
  test: for t in tests/*.sh; do sh $t || exit 1; done
