prompt: |
  Add is_shouting(text) to textkit.py.
  It tells whether a text has letters, and all of them are capitals.
checks:
  examples: python -m doctest examples/is_shouting.txt
