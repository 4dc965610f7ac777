#!/usr/bin/env bash
# Sets up a Debian 12 machine and runs every test that needs no GPU. Name stages to run only those:
#
#   test.sh [setup] [lint] [rust] [loom] [llvm19] [llvm22] [gcc16] [gpu-build] [aarch64]
#           [gcc-suite] [seeded] [packaging]
#
# A stage whose compiler cannot be installed is skipped; with CI=true, it fails.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

all_stages=(setup lint rust loom llvm19 llvm22 gcc16 gpu-build aarch64 gcc-suite seeded packaging)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
logs=$build_dir/logs

lint() {
    local scripts
    cargo fmt --all --check
    cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
    mapfile -t scripts < <(find benches crates scripts tests ./*-examples -name '*.sh')
    shellcheck --external-sources .ci/run "${scripts[@]}"
}

# The models are short, so optimising them fully would cost more than it saves.
loom() {
    RUSTFLAGS="--cfg loom" CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_OPT_LEVEL=1 \
        cargo test --locked --release --package copresent-table --lib \
        --target-dir "$build_dir/loom" loom_
}

# What can be known of GPU code without a GPU: it compiles and links.
gpu_build() {
    scripts/setup.sh gpu
    COPRESENT_SUITES="kernels;whole-program" build_tests sm_90
    tests/kernels/nvcc.sh
}

stage() {
    case $1 in
    setup) scripts/setup.sh test ;;
    build) install_copresent ;;
    lint) lint ;;
    loom) loom ;;
    rust) cargo test --locked --workspace --no-fail-fast ;;
    llvm19 | llvm22) run_tests "$1" ;;
    gcc16) COPRESENT_SUITES=${COPRESENT_SUITES:-$matrix_suites} run_tests gcc16-llvm19 ;;
    gpu-build) gpu_build ;;
    aarch64) tests/api/emulated/run.sh ;;
    gcc-suite) tests/gcc-suite/run.sh "$prefix" ;;
    seeded) tests/seeded/run.sh "$prefix" ;;
    packaging) tests/packaging/run.sh ;;
    esac
}

is_wanted() {
    [[ " ${wanted[*]} " == *" $1 "* ]]
}

# Runs those of these stages that are wanted, in turn. One that fails does not stop the next.
lane() {
    local name result TIMEFORMAT='%0R s (processor: %0U s user, %0S s system)'
    set +e
    for name; do
        is_wanted "$name" || continue
        echo "$name has started; its output goes to $logs/$name.log"
        { time { (set -e && stage "$name") &>"$logs/$name.log"; }; } </dev/null 2>"$logs/$name.time"
        result=$(verdict $?)
        printf '%-10s %s in %s\n' "$name" "$result" "$(<"$logs/$name.time")" >>"$logs/summary"
        flock "$logs" cat - "$logs/$name.log" <<<"==== $name"
    done
}

# Two lanes at once, so that one has the cores while the other downloads, links or waits. With `&`
# in place of the pipe, they and their tests would ignore SIGINT.
# shellcheck disable=SC2086 # Each argument is a list.
side_by_side() {
    { lane $1 >&3 | lane $2; } 3>&1
}

# A long output is often cut to its end, so the failed stages speak last.
finish() {
    local name result
    echo ====
    cat "$logs/summary"
    echo "$SECONDS s in all"
    while read -r name result _; do
        [[ $result == FAILED ]] || continue
        echo "==== the end of $logs/$name.log"
        tail -n 80 "$logs/$name.log"
    done <"$logs/summary"
    if grep -q FAILED "$logs/summary"; then exit 1; else exit 0; fi
}

wanted=("${@:-${all_stages[@]}}")
for name in "${wanted[@]}"; do
    [[ " ${all_stages[*]} " == *" $name "* ]] || die "'$name' is none of: ${all_stages[*]}"
    [[ $name =~ ^(setup|lint|loom|aarch64)$ ]] || wanted+=(build)
done
rm -rf "$logs"
mkdir -p "$logs"

! is_wanted setup || scripts/setup.sh build
side_by_side setup build
! grep -qs FAILED "$logs/summary" || finish

export COPRESENT_PREFIX=$prefix
side_by_side "llvm19 llvm22 gcc16 gpu-build" "gcc-suite lint rust loom packaging aarch64 seeded"
finish
