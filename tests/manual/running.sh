#!/usr/bin/env bash
# The pages that run programs.
# shellcheck disable=SC2317 # `follow` calls the cases.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

test_run() {
    use_poster
    expect 0 copresent run -- ./app
    shows_answer
    expect 0 copresent run --device cpu -- ./app
    shows_answer
    expect 0 copresent run --check -- ./app
    shows 'check: no findings'
    expect 0 copresent run --summary -- ./app
    shows '80 bytes to device, 80 bytes to host'
    expect 0 copresent run --report report.json -- ./app
    expect 0 jq -e '.bytes_to_device == 80' report.json
    expect 0 copresent run --trace trace.json -- ./app
    expect 0 jq -e 'any(.traceEvents[]; .args.bytes == 80)' trace.json
}

test_ranks() {
    use_poster
    expect 0 mpirun -n 4 copresent run -- ./app
    expect 0 grep -c 30.3 <<<"$output"
    output_is 4
    expect 0 mpirun -n 8 copresent run --report rank-%r.json -- ./app
    expect 0 jq -e '.rank == 7' rank-7.json

    mpirun -n 4 copresent run --report r%r.json --trace t%r.json -- ./app
    copresent merge -o report.json r?.json
    copresent merge -o trace.json t?.json
    expect 0 jq -e '.bytes_to_device == 4 * 80' report.json
    expect 0 jq -e '[.traceEvents[].pid] | unique | length == 4' trace.json
}

test_doctor() {
    use_poster
    expect 0 copresent doctor ./app
    shows 'No faults found'
    rm app
    cp "$BUILT/cli/programs/libgomp-first" app
    ln -s "$BUILT/cli/programs/llvm" .
    expect 1 copresent doctor ./app
    prints docs/command.md 'fault: LLVM code'
}

# faulty STATUS OPTIONS CASE...: runs cases of tests/check.
faulty() {
    local status=$1 options
    read -ra options <<<"$2"
    shift 2
    expect "$status" copresent run "${options[@]}" -- "$BUILT/check/check_c" --faulty "$@"
}

test_summary() {
    faulty 0 --summary hidden_copy_llvm_openmp unchanged_upload_openacc
    output=$(sed -E 's/ +[0-9.]+ ms/       6.052 ms/' <<<"$output")
    prints docs/report.md 'copresent: summary'
}

test_findings() {
    faulty 1 --check enter_openacc compute_llvm_openmp
    prints docs/troubleshooting.md 'is partially present'
    faulty 1 --check absent_openacc
    prints docs/troubleshooting.md 'is not present'
    expect 1 copresent run --check -- "$BUILT/check/check_fortran" --faulty freed_openacc
    prints docs/troubleshooting.md '[freed]:'
    faulty 1 --check stack_openacc
    prints docs/troubleshooting.md '[stack]:'
    faulty 1 --check results_left_llvm_openmp
    prints docs/troubleshooting.md '[leak]:'
    faulty 1 --check stale_llvm_openmp
    prints docs/troubleshooting.md 'warning [stale]:'
    prints docs/troubleshooting.md 'check: warning [stale]'
    faulty 0 --check dropped_openacc
    prints docs/troubleshooting.md '[dropped]:'
    faulty 0 --check host_pointer_openacc
    prints docs/troubleshooting.md '[host-pointer]:'
    faulty 1 --check repointed_openacc
    prints docs/troubleshooting.md '[repointed]:'
    faulty 1 '--check --no-auto' disagreement_openacc
    prints docs/troubleshooting.md '[disagreement]:'
    faulty 1 --check moved
    prints docs/troubleshooting.md '[moved]:'
}

strictly() {
    expect 1 copresent run --check=strict -- "$BUILT/check/check_strict" --faulty "$1"
}

test_strict_findings() {
    strictly unwritten_openacc
    prints docs/troubleshooting.md '[unwritten]:'
    strictly past_the_end_openacc
    prints docs/troubleshooting.md '[overrun]:'
    strictly old_stack_openacc
    prints docs/troubleshooting.md '[stale-host]:'
    strictly no_wait_openacc
    prints docs/troubleshooting.md '[missing-wait]:'
    block docs/checking.md '# The halo is' >known
    faulty 0 '--check --suppress known' stale_openacc
    shows 'suppressed'
}

# build_diffusion SED-SCRIPT
build_diffusion() {
    sed "$1" "$checkout/fortran-examples/diffusion/diffusion.f90" >diffusion.f90
    gfortran -O2 -g -fopenacc -foffload=disable diffusion.f90 -o app
}

test_my_answer_changed() {
    build_diffusion ''
    expect 0 copresent run --record good -- ./app
    build_diffusion 's/0.2d0\*/merge(0.3d0, 0.2d0, i == 7 .and. j > 40)*/'
    expect 1 copresent run --compare good -- ./app
    prints docs/troubleshooting.md 'diffusion.f90:33, at step 1'
    build_diffusion 's/!.acc update device(energy(1:n, 0))//'
    expect 1 copresent run --compare good -- ./app
    prints docs/troubleshooting.md 'diffusion.f90:18, at step 1'
    expect 1 copresent run --check=strict -- ./app
    prints docs/troubleshooting.md 'which a kernel reads at diffusion.f90'
}

# The times are those of the page.
test_diff() {
    copresent run --report first -- "$BUILT/check/check_port"
    copresent run --report second -- "$BUILT/check/check_port" openmp moves
    jq '.kernel_ns = 4e6 | .sites[].kernel_ns = 1e6' first >before.json
    jq '.kernel_ns = 6e6 | .sites[] |= (.kernel_ns = if .kernels_before == 2 then 3e6 else 1e6 end)' \
        second >after.json
    expect 0 copresent diff before.json after.json
    prints docs/report.md 'kernels: 24 ->'
}

# Each example checks its own answer.
test_examples() {
    local examples=(livermore/livermore gridmini/su3_openmp_openacc gamess/fock cublas/gemm
        argv/arguments fft-pipeline/fft-pipeline)
    ln -s "${examples[@]/#/$BUILT/c-examples/}" "$BUILT/fortran-examples/mpi-solver/solver" .
    expect 0 copresent run -- ./livermore 1 1,3,7-12 all
    expect 0 copresent run -- ./livermore --data openmp all
    expect 0 copresent run --no-auto -- ./livermore --time
    expect 0 mpirun -n 4 copresent run -- ./solver 97 64 strided
    expect 0 copresent run -- ./su3_openmp_openacc mapped 4096
    expect 0 copresent run -- ./fock 21
    expect 0 copresent run -- ./gemm
    expect 0 copresent run -- ./arguments one "two words"
    expect 0 copresent run -- ./fft-pipeline 64
    expect 0 copresent run -- ./fft-pipeline --stepwise 64
}

test_benchmark() {
    PATH=$BUILT/benches:$PATH
    expect 0 copresent-bench --quick --csv figures.csv kernels scaling sweep large
    shows 'Every result was right'
    copy_checkout
    gnuplot -c benches/plot.gnuplot figures.csv plot.svg
    expect 0 grep -c '<path' plot.svg
    ln -s "$BUILT/benches/bench-openacc" .
    echo "eight_arrays openacc 0 0 2000" | copresent run -- ./bench-openacc
}

follow "$1"
