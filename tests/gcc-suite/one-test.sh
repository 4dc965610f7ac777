#!/usr/bin/env bash
# Builds and runs one of GCC's tests for run.sh, and prints "VERDICT TEST LOG".
set -euo pipefail

readonly TIME_LIMIT=${TIME_LIMIT:-60} TIMED_OUT=124 ABORTED=134 CHECKPOINT=CheCKpOInT STABLE_RUNS=20
test=$1
folder=$BUILD_DIR/$test
source=$PWD/$test
includes=(-idirafter "$PWD/.." -idirafter "$PWD/../../include")

# Prints the argument of each such DejaGnu directive that is not limited to some target.
directive() {
    sed -nE "s/.*\{ *dg-$1 +\"?([^\"{}]*)\"? *\}.*/\1/p" "$source"
}

build() {
    local command options others
    [[ ! -e $folder/built ]] || return 0
    case $test in
    *.c) command=("$GCC") ;;
    *.C) command=("$GXX") ;;
    *) command=("$GFORTRAN") ;;
    esac
    [[ $test == libgomp.oacc-* ]] && command+=(-fopenacc) || command+=(-fopenmp)
    # A GCC that was configured with no offload target takes it that there is no device.
    ((RELEASE < 16)) || command+=(-fno-builtin-omp_get_{num_devices,initial_device})
    read -ra options <<<"$(directive '[a-z-]*options' | xargs)"
    read -ra others <<<"$(directive additional-sources | xargs)"
    if ! grep -qE 'dg-do +(compile|link|assemble)' "$source"; then
        "${command[@]}" -O1 -w -pipe -foffload=disable -DACC_MEM_SHARED=0 \
            -DACC_DEVICE_TYPE_radeon=1 "${includes[@]}" "${options[@]}" "$source" \
            "${others[@]/#/${source%/*}/}" "$LIBGOMP" -lm -l:libatomic.so.1 -o program \
            >build.log 2>&1 || true
    fi
    touch built
}

# passes LOG [FLAGS...]. A test that should fail must get as far as its checkpoint first, and a
# crash counts only where it is the point.
passes() {
    local log=$1 status=0 started=$SECONDS variables
    shift
    mapfile -t variables < <(
        sed -nE 's/.*dg-set-target-env-var +(\w+) +"([^"]*)".*/\1=\2/p' "$source"
    )
    # The subshell logs the report of a crash.
    (env "${variables[@]}" timeout --kill-after=1 "$TIME_LIMIT" \
        "$COPRESENT" run --device cpu "$@" -- "${program[@]}" || exit) </dev/null &>"$log" ||
        status=$?
    echo "exit status $status after $((SECONDS - started)) s" >>"$log"

    if ! grep -q dg-shouldfail "$source"; then
        ((status == 0))
    elif grep -q "$CHECKPOINT" "$source" && ! grep -q "$CHECKPOINT" "$log"; then
        false
    elif [[ $test == */abort-* ]]; then
        ((status == ABORTED))
    else
        ((status > 0 && status < TIMED_OUT))
    fi
}

# Some tests pass by luck. Races between their queues show under a delay or in a repeat. So does
# an address that GCC 12 leaves unset (declare-pr94120.C), which is harmless in every other run.
is_stable() {
    local repeat
    COPRESENT_CPU_DELAY_MS=1 passes no-auto.log --no-auto || return 1
    for ((repeat = 0; repeat < STABLE_RUNS; repeat++)); do
        passes no-auto.log --no-auto || return 1
    done
}

passes_baseline() {
    if [[ $KEEP_BASELINE == false || ! -e baseline ]]; then
        if passes no-auto.log --no-auto; then echo passed; else echo failed; fi >baseline
    fi
    [[ $(<baseline) == passed ]]
}

# A test that should fail is no valid program, so the checks may say what they like of it.
passes_checks() {
    ! grep -q dg-shouldfail "$source" || return 0
    passes check.log --check || { cp check.log auto.log && return 1; }
    [[ $(uname -m) == x86_64 && -z $NEW_LIBRARIES ]] || return 0
    passes strict.log --check=strict || { cp strict.log auto.log && return 1; }
}

# A failure counts against copresent only if the baseline did not pass by luck.
failure() {
    if is_stable; then echo "$1"; else echo unstable; fi
}

verdict() {
    if [[ ! -x $folder/program ]]; then
        echo unbuilt
    elif ! passes_baseline; then
        echo unsupported
    elif $KEEP_PASSES && [[ -e passed ]]; then
        echo passed
    elif rm -f passed && passes auto.log; then
        if passes_checks && touch passed; then echo passed; else failure blamed; fi
    else
        failure regressed
    fi
}

# Several tests fall back to the host on purpose. Threads that spin would starve the other tests.
export OMP_TARGET_OFFLOAD=default OMP_WAIT_POLICY=passive
ulimit -c 0
mkdir -p "$folder"
cd "$folder"
build
program=(./program)
if [[ -n $NEW_LIBRARIES ]]; then
    mkdir -p new-libgomp
    cd new-libgomp
    # It needs its own C library, and so that one's loader.
    program=("$NEW_LIBRARIES"/ld-linux-*.so.?
        --library-path "$NEW_LIBRARIES:${COPRESENT%/bin/*}/lib/copresent/cpu" ../program)
fi
echo "$(verdict) $test $PWD/auto.log"
