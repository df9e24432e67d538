"""Code that runs inside a check, not inside pairmark, and makes each test runner report its tests.

`recording.py` copies this folder next to the tree, as `pairmark_reporters`. It runs on the project's own
Python, Node, Ruby or shell, which may be old, and it imports nothing of pairmark.

A report's name starts with its runner's key. Most have a JSON object on each line, which `reports.py`
describes, and go through `../pipe` as `pipes.py` describes. Those of Go and Rust hold the runner's own
output, and are files in `../results`.
"""
