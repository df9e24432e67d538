prompt: |
  Add sentence_case(text) to textkit.py.
  It makes the first letter a capital and leaves the others as they are.
checks:
  examples: python -m doctest examples/sentence_case.txt
