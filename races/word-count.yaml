# A win by judges (rule 3): both patches pass, and both judges pick the same one in both orders.
prompt: |
  word_count() miscounts text with newlines, tabs or double spaces, and says that "" has one word. Fix it.
hidden: _hidden/word-count
solution: _patches/count-split.diff
expect:
  solved: all
