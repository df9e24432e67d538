#!/bin/sh
echo "$1" >> "$OUTSIDE/calls"
echo "{\"context_tokens\": 1000, \"output_tokens\": 100, \"cost_usd\": $2}" > "$PAIRMARK_RESULT"
number=$(sed -n 's/.*Make the answer \([0-9]*\).*/\1/p')
if [ "$1" = wrong ]; then
    echo 0 > answer
elif [ -n "$number" ]; then
    echo "$number" > answer
else
    echo 'echo hello' > hello.sh
fi
