# These races run in seconds with no account: the contestants and the judges are scripts, not models.
#   pytest races/                        four races, each with another kind of verdict
#   pairmark compare ours theirs --yes   those and the tasks in more/, until it is known which to use
# To give the same tasks to the real CLIs:
#   pytest races/ --pairmark-agents claude,codex --pairmark-judges claude,codex
repo: _sample
agents:
  - {name: ours, command: ./_agents/replay.py ours}
  - {name: theirs, command: ./_agents/replay.py theirs}
judges:
  - {name: fewer-lines, command: ./_judges/measure.py lines}
  - {name: fewer-branches, command: ./_judges/measure.py branches}
