# What the shell scripts share. They set $folder first.
# added.sh also defines remove_variables, after which a runner that a test starts is left alone.
. "$folder/added.sh"
# Where starting a shell drops the loader's variables, this holds the commands that set them again.
eval "${PAIRMARK_LOADER-}"

# remove NAME TEXT SEPARATOR: take what pairmark added out of a variable.
remove() {
    eval "value=\$3\${$1-}\$3"
    case $value in *"$3$2$3"*) ;; *) return 0 ;; esac
    value=${value%%"$3$2$3"*}$3${value#*"$3$2$3"}
    value=${value#"$3"}
    value=${value%"$3"}
    if [ -n "$value" ]; then export "$1=$value"; else unset "$1"; fi
}

# start_report RUNNER: a report's first line is the folder that its command runs in.
start_report() {
    report=$(mktemp "$folder/results/$1-XXXXXX")
    pwd -P >"$report"
}

# record COMMAND...: run a command with a copy of its output in the report, and set $code.
record() {
    { code=$({ { "$@" 2>&1 3>&- 4>&-; echo $? >&3; } | tee -a "$report" >&4; } 3>&1); } 4>&1
    printf '\npairmark: exit %s\n' "$code" >>"$report"
}
