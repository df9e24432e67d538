prompt: |
  Add reading_minutes(text) to textkit.py.
  It gives the whole minutes that a text takes at 200 words a minute, rounded up.
checks:
  examples: python -m doctest examples/reading_minutes.txt
