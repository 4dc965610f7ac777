#!/usr/bin/env bash
# Sets up a Debian 12 machine and runs every test that needs no GPU. Name stages to run only those:
#
#   test.sh [setup] [lint] [rust] [loom] [llvm19] [llvm22] [gcc-suite] [packaging]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

all_stages=(setup lint rust loom llvm19 llvm22 gcc-suite packaging)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}

lint() {
    local scripts
    cargo fmt --all --check
    cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
    mapfile -t scripts < <(find benches scripts tests ./*-examples -name '*.sh')
    shellcheck --external-sources .ci/run "${scripts[@]}"
}

run_ctest() {
    build_tests "$1"
    ctest --test-dir "$build_dir/$1" --parallel "$CMAKE_BUILD_PARALLEL_LEVEL" --output-on-failure \
        --no-tests=error
}

run_stage() {
    [[ $1 =~ ^(setup|lint|loom)$ ]] || install_copresent
    case $1 in
    setup) scripts/setup.sh test ;;
    lint) lint ;;
    rust) COPRESENT_PREFIX=$prefix cargo test --locked --workspace ;;
    loom)
        RUSTFLAGS="--cfg loom" cargo test --locked --release --package copresent-table \
            --target-dir "$build_dir/loom" loom_
        ;;
    llvm19 | llvm22) run_ctest "$1" ;;
    gcc-suite) tests/gcc-suite/run.sh "$prefix" ;;
    packaging) tests/packaging/run.sh ;;
    esac
}

(($#)) || set -- "${all_stages[@]}"
for stage; do
    [[ " ${all_stages[*]} " == *" $stage "* ]] || die "'$stage' is none of: ${all_stages[*]}"
done

# A stage that fails does not hide the results of the others.
summary=()
result=0
for stage; do
    echo "==== $stage"
    started=$SECONDS
    set +e
    (
        set -e
        run_stage "$stage"
    )
    status=$?
    set -e
    verdict=passed
    if ((status != 0)); then
        verdict=FAILED
        result=1
    fi
    summary+=("$(printf '%-10s %s in %d s' "$stage" "$verdict" $((SECONDS - started)))")
    [[ $stage:$verdict != setup:FAILED ]] || break
done
printf '%s\n' "====" "${summary[@]}"
exit "$result"
