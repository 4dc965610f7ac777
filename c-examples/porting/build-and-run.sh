#!/usr/bin/env bash
# Builds the project in the working folder as docs/porting.md says, and runs every step.
set -euo pipefail

tool=${1:?usage: build-and-run.sh cmake|make [ARGUMENTS OF THAT TOOL]}
shift
project=$(dirname "$0")/project

if [[ $tool == make ]]; then
    make -f "$project/Makefile" "$@"
else
    cmake -S "$project" -B . "$@"
    cmake --build .
fi
for step in step0 step1 step2 step3; do
    copresent run --device cpu -- "./$step"
done
