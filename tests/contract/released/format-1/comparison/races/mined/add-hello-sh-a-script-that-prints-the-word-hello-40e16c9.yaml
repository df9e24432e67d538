prompt: |
  Add hello.sh, a script that prints the word hello
base: a00832d7a64cbc59b8394ab323d80314b62eafac
hidden: _hidden/add-hello-sh-a-script-that-prints-the-word-hello-40e16c9
solution: _patches/add-hello-sh-a-script-that-prints-the-word-hello-40e16c9.diff
x-commit: 40e16c94a732cc6e9e2e454e333928f48087d017
