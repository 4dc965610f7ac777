# shellcheck shell=bash
# For the scripts of this folder, which run in an empty one.
set -euo pipefail
# shellcheck disable=SC2034 # For the scripts that source this one.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export COPRESENT_TARGET=${COPRESENT_TARGET:-cpu}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# moving "SOURCE..." ARGUMENT...: the wrapper, with flang for just those sources.
moving() {
    COPRESENT_LLVM_SOURCES=$1 copresent fc "${@:2}"
}

# prints_as_expected PROGRAM: it prints the file `expected`.
prints_as_expected() {
    copresent run --device cpu -- "$1" >"$1.output" || fail "$1 ended with status $?"
    diff expected "$1.output" | head -n 20 || fail "$1 prints something else than gfortran's build"
}
