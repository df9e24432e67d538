#!/bin/sh
# `go test -exec` gives this script each package's test binary, in the package's folder.
folder=${0%/*/*}
. "$folder/pairmark_reporters/shell.sh"
remove_variables
binary=$1
shift
start_report go
record "$binary" -test.v=true "$@"
first=$code

# The tests of the binary that have neither started nor ended, as a pattern.
not_reached() {
    "$binary" -test.list '^(Test|Example)' 2>/dev/null | awk '
        FILENAME != "-" { sub(/^\026/, "") }
        FILENAME != "-" && ($1 == "---" || $2 == "RUN") { reached[$3] = 1 }
        FILENAME != "-" && $2 == "PAUSE" { delete reached[$3] }
        FILENAME == "-" && /^(Test|Example)[^ ]*$/ && !($1 in reached) { printf "%s%s", bar, $1; bar = "|" }
    ' "$report" -
}

# A panic ends the binary and would hide the other tests. The check fails either way.
case " $*" in *' -test.run'*) exit "$first" ;; esac
rest=
while [ "$code" != 0 ] && grep -q '^panic: ' "$report" && ! grep -q '^panic: test timed out' "$report"; do
    before=$rest
    rest=$(not_reached)
    [ -n "$rest" ] && [ "$rest" != "$before" ] || break
    record "$binary" -test.v=true "$@" -test.run "^($rest)\$"
done
exit "$first"
