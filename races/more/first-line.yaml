prompt: |
  Add first_line(text) to textkit.py.
  It gives the first line of a text, which may be empty.
checks:
  examples: python -m doctest examples/first_line.txt
