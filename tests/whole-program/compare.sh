#!/usr/bin/env bash
# A program's output, errors, status and files equal its native build's: compare.sh NATIVE OURS
set -euo pipefail

run() (
    local status=0 program=$2
    mkdir "$1" && cd "$1"
    printf 'one 1.5\ntwo 2\n\nThree 4e1 end\nof 3 lines' >input
    (GREETING='größe, two' exec -a program "$program" -ab1 'two words' -n 7 -x -c '' -- -a last) \
        <input >output 2>errors || status=$?
    echo "status $status" >status
)

ulimit -c 0
run native "$1"
run ours "$2"
[[ -s native/output || -s native/errors ]] || { echo "the program says nothing" && exit 1; }
diff --recursive native ours
