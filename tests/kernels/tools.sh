#!/usr/bin/env bash
# Launches and host calls are in the report and the trace: tools.sh PROGRAM DEVICE
set -euo pipefail

expect() {
    [[ $(tr -d ' \n' <"$1") =~ $2 ]] || { cat "$1" && echo "$1 does not match $2" && exit 1; }
}

copresent run --device "$2" --report report.json --trace trace.json -- \
    "$1" an_interior_section_is_translated_openacc
expect report.json '"construct":"copresent_launch","place":"[^"]*launches.c:[0-9]+"[^{}]*"kernels":3'
expect trace.json '"name":"kernellaunches.c:[0-9]+"'

copresent run --device "$2" --trace trace.json -- "$1" a_host_function_may_give_its_own_buffer
expect trace.json '"name":"hostcall"'
