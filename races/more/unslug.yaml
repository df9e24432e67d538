prompt: |
  Add unslug(text) to textkit.py.
  It turns the dashes of a slug into spaces.
checks:
  examples: python -m doctest examples/unslug.txt
