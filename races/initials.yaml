# A tie (rule 4): both patches pass, and the judges find nothing between them.
prompt: |
  initials("ada king byron") gives "akb". Initials should always be capitals.
hidden: _hidden/initials
solution: _patches/initials-whole.diff
expect:
  solved: [ours, theirs]
