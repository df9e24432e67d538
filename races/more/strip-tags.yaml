prompt: |
  Add strip_tags(text) to textkit.py.
  It removes HTML tags and keeps the text between them.
checks:
  examples: python -m doctest examples/strip_tags.txt
