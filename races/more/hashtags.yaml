prompt: |
  Add hashtags(text) to textkit.py.
  It lists the words that follow a #, without any punctuation.
checks:
  examples: python -m doctest examples/hashtags.txt
