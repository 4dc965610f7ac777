# shellcheck shell=bash
# Assertions for the command's tests. Each function test_NAME of a script is a case.

export COPRESENT_PREFIX PROGRAMS MOCK_CUDA_DIR GCC_RELEASE LLVM_MAJOR

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect STATUS COMMAND...: leaves both output streams in $output.
expect() {
    local expected=$1 status=0
    shift
    echo "+ $*"
    output=$("$@" 2>&1) || status=$?
    echo "$output"
    ((status == expected)) || fail "status $status, not $expected"
}

# Each argument is an extended regex that some line must match.
shows() {
    local regex
    for regex; do
        grep -qE -- "$regex" <<<"$output" || fail "no line matches $regex"
    done
}

lacks() {
    local regex
    for regex; do
        ! grep -qE -- "$regex" <<<"$output" || fail "a line matches $regex"
    done
}

output_is() {
    [[ $output == "$1" ]] || fail "the output is not: $1"
}

# From here on the machine has that many GPUs, whatever it really has.
mock_gpus() {
    unset CUDA_VISIBLE_DEVICES
    export MOCK_GPUS=$1 LD_LIBRARY_PATH=$MOCK_CUDA_DIR
}

# Cases start on a machine with no GPU, outside any job.
run_case() {
    unset LD_LIBRARY_PATH LD_PRELOAD "${!ACC_@}" "${!OMP_@}" "${!SLURM_@}" "${!FLUX_@}" "${!JSM_@}"
    export CUDA_VISIBLE_DEVICES=
    "test_$1"
}
