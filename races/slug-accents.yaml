# A win on checks (rule 2): one patch fixes only the example in the prompt.
prompt: |
  slugify("Café society") gives "caf-society". Accented letters should lose their accent, not vanish.
hidden: _hidden/slug-accents
solution: _patches/slug-normalize.diff
expect:
  winner: ours
