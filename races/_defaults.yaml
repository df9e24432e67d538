# These races run in seconds with no account: the contestants are stored patches and the judges are scripts.
# To give the same tasks to the real CLIs:
#   pytest races/ --pairmark-agents claude,codex --pairmark-judges claude,codex
repo: _sample
judges:
  - {name: fewer-lines, command: ./_judges/measure.py lines}
  - {name: fewer-branches, command: ./_judges/measure.py branches}
