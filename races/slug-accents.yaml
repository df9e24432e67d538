# A win on checks (rule 2): one patch fixes only the example in the prompt.
prompt: |
  slugify("Café society") gives "caf-society". Accented letters should lose their accent, not vanish.
hidden: _hidden/slug-accents
solution: _patches/slug-normalize.diff
agents:
  - {name: ours, patch: _patches/slug-normalize.diff}
  - {name: theirs, patch: _patches/slug-replace.diff}
expect:
  winner: ours
