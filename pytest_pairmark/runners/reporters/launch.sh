# Read by a script that stands first on the PATH under the name $program. It starts the real program so that
# its tests report to $folder.
. "$folder/pairmark_reporters/shell.sh"
# A version manager may look the program up again, and must not find this script.
remove PATH "$added_PATH" :

go_test() {
    # The compiler's errors go to stderr. Stdout may be JSON for another program, so it stays apart.
    start_report go-build
    { record sh -c 'exec "$@" >&5 5>&-' go go test "-exec='$folder/pairmark_reporters/go_test.sh'" "$@" >&2; } 5>&1
    exit "$code"
}

cargo_test() {
    remove_variables
    start_report cargo
    # Quiet output names no tests. Stopping at the first failed target would hide the others.
    every=--no-fail-fast
    case " $* " in *" $every "*) every= ;; esac
    for word; do
        shift
        case $word in
            -q | --quiet) ;;
            test | t) set -- "$@" "$word" $every && every= ;;
            *) set -- "$@" "$word" ;;
        esac
    done
    CARGO_TERM_QUIET=false record cargo "$@"
    exit "$code"
}

case $program in
    node)
        # A command may have set the variable anew.
        remove NODE_OPTIONS "$added_NODE_OPTIONS" ' '
        export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$added_NODE_OPTIONS"
        ;;
    python* | pytest)
        remove PYTHONPATH "$added_PYTHONPATH" :
        export PYTHONPATH="$added_PYTHONPATH${PYTHONPATH:+:$PYTHONPATH}"
        ;;
    go)
        case "${1-} ${2-} ${GOFLAGS-} ${GOARCH-}" in
            'test -C'* | *-exec* | *wasm) ;;
            'test '*) shift && go_test "$@" ;;
        esac
        ;;
    cargo)
        case "${1-} ${2-}" in 'test '* | 't '* | [+-]*' test') cargo_test "$@" ;; esac
        ;;
esac
exec "$program" "$@"
