prompt: |
  Add squeeze(text) to textkit.py.
  It turns each run of whitespace between words into one space.
checks:
  examples: python -m doctest examples/squeeze.txt
