#!/usr/bin/env bash
# overlap.sh PROGRAM: the automatic mode must add no wait between the stages, unless it is told to
# order whole entries.
set -euo pipefail

waits() {
    COPRESENT_CPU_DELAY_MS=10 copresent run --device cpu --trace trace.json -- "$1" >/dev/null
    jq '[.traceEvents[] | select(.cat == "wait,llvm-openmp")] | length' trace.json
}

by_range=$(waits "$1")
by_entry=$(COPRESENT_ORDER_BY_ENTRY=1 waits "$1")
echo "OpenMP's kernels waited $by_range times, and $by_entry times with whole entries"
((by_range == 0 && by_entry > 0))
