#!/usr/bin/env bash
# Cases for `copresent run`: run.sh CASE
# shellcheck disable=SC2016 # Quoted commands are for the shell that copresent starts.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=support.sh
source "$(dirname "$0")/support.sh"

lib=$(realpath "$COPRESENT_PREFIX/lib")

# Leaves the environment that a program would get in $output.
environment() {
    output=$(copresent run "$@" -- env)
    grep -E '^(COPRESENT|ACC|OMP|CUDA|LD)_' <<<"$output"
}

selects_device() {
    shows "^COPRESENT_DEVICE_NUM=$1$" "^ACC_DEVICE_NUM=$1$" "^OMP_DEFAULT_DEVICE=$1$"
}

test_arguments_pass() {
    expect 0 copresent run -- printf '[%s]' '' 'a b' --check -- $'\xff'
    output_is $'[][a b][--check][--][\xff]'
    expect 0 copresent run --no-auto printf '[%s]' --help
    output_is '[--help]'
}

test_streams_and_status_pass() {
    local status=0
    copresent run -- sh -c 'cat; echo err >&2; exit 42' <<<in >out 2>err || status=$?
    [[ $status == 42 && $(<out) == in && $(<err) == err ]] || fail "status $status"
}

test_signals_pass() {
    local pid status=0
    mkfifo started
    copresent run -- sh -c 'echo $$ >started; exec sleep 60' &
    read -r pid <started
    [[ $pid == "$!" ]] || fail "the program is another process"
    kill -TERM "$pid"
    wait "$pid" || status=$?
    ((status == 128 + 15)) || fail "status $status"
}

test_signal_dispositions_and_mask_pass() {
    local setting show=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
    for setting in --{default,ignore,block}-signal{,=PIPE} --ignore-signal=HUP,CHLD,SEGV,RTMAX; do
        expect 0 env "$setting" copresent run -- "${show[@]}"
        output_is "$(env "$setting" "${show[@]}")"
    done
}

test_a_closed_stream_stays_closed() {
    expect 0 sh -c 'exec copresent run -- test -e /proc/self/fd/0' </dev/null
    expect 1 sh -c 'exec copresent run -- test -e /proc/self/fd/0 <&-'
}

test_programs_that_cannot_start() {
    expect 127 copresent run -- $'./\e[2J\n'
    shows 'cannot run ./\\u\{1b\}\[2J\\n: No such file'
    expect 127 copresent run -- ./absent
    shows 'cannot run ./absent: No such file'
    touch plain
    expect 126 copresent run -- ./plain
    shows 'cannot run ./plain: Permission denied'
    expect 2 copresent run
    shows PROGRAM
}

test_cpu_device() {
    mock_gpus 1
    environment --device cpu
    shows '^COPRESENT_DEVICE=cpu$' '^ACC_DEVICE_TYPE=radeon$' '^OMP_TARGET_OFFLOAD=mandatory$' \
        '^CUDA_VISIBLE_DEVICES=$' "^LD_LIBRARY_PATH=$lib/copresent/cpu:$MOCK_CUDA_DIR$"
    lacks DEVICE_NUM OMP_DEFAULT_DEVICE
}

test_auto_takes_a_visible_gpu() {
    mock_gpus 1
    environment
    shows '^COPRESENT_DEVICE=cuda$' '^ACC_DEVICE_TYPE=nvidia$' \
        "^LD_LIBRARY_PATH=$lib/copresent/cuda:"
    lacks '^OMP_TARGET_OFFLOAD' '^CUDA_VISIBLE_DEVICES'
    CUDA_VISIBLE_DEVICES=-1 environment
    shows '^COPRESENT_DEVICE=cpu$'
}

test_users_choices_stay() {
    ACC_DEVICE_TYPE=host SLURM_LOCALID=1 environment
    shows '^ACC_DEVICE_TYPE=host$'
    lacks '^ACC_DEVICE_NUM'
    ACC_DEVICE_TYPE=host OMP_TARGET_OFFLOAD=default environment --device cpu
    shows '^ACC_DEVICE_TYPE=radeon$' '^OMP_TARGET_OFFLOAD=default$'
    OMP_TARGET_OFFLOAD=DISABLED expect 0 copresent run --device cpu -- "$PROGRAMS/gcc-only"
    shows '^value 1$'
}

test_choices_that_cannot_be_met() {
    expect 125 copresent run --device cuda -- true
    shows 'cannot use the device cuda: CUDA_VISIBLE_DEVICES="" hides every GPU'
    expect 125 copresent run --device-num 4 -- true
    shows '--device-num asks for cpu device 4, but the last one is 3'
    mock_gpus 2
    ACC_DEVICE_NUM=2 expect 125 copresent run -- true
    shows 'ACC_DEVICE_NUM asks for cuda device 2, but the last one is 1'
}

test_bad_variables() {
    local name
    for name in COPRESENT_DEVICE COPRESENT_POOL_LIMIT COPRESENT_CPU_DELAY_MS ACC_DEVICE_NUM; do
        expect 125 env "$name=plenty" copresent run -- true
        shows "^copresent: error: $name is \"plenty\", but must be"
    done
}

test_a_misspelt_variable_is_named_once() {
    local warning='copresent: warning: the variable COPRESENT_SUMARY is unknown and has no effect;'
    warning+=' did you mean COPRESENT_SUMMARY?'
    COPRESENT_SUMARY=1 expect 0 copresent run -- sh -c 'env true; env true'
    output_is "$warning"
    COPRESENT_SUMARY=1 expect 0 copresent run --no-auto -- true
    output_is "$warning"
    COPRESENT_SUMARY=1 expect 0 env LD_PRELOAD="$lib/libcopresent.so" true
    output_is "$warning"
    COPRESENT_SUMARY=1 expect 0 copresent run -- env copresent_check=1 true
    shows 'COPRESENT_SUMARY is unknown' 'copresent_check is unknown .* mean COPRESENT_CHECK\?$'
    COPRESENT_SUMARY=1 expect 0 copresent doctor true
    shows 'did you mean COPRESENT_SUMMARY'

    COPRESENT_CPU_DELAY_MS=0 COPRESENT_SUITES=cli COPRESENT_OFFLOAD=cpu copresent_DIR=. \
        expect 0 copresent run --report report.json -- true
    output_is ''
}

test_files_are_switched_off() {
    local value
    mkdir empty
    cd empty
    for value in 0 ' Off' FALSE 'no ' ' '; do
        COPRESENT_TRACE=$value COPRESENT_REPORT=$value \
            expect 0 copresent run -- "$PROGRAMS/gcc-only"
    done
    COPRESENT_TRACE=trace.json expect 0 copresent run --trace off -- "$PROGRAMS/gcc-only"
    COPRESENT_TRACE=1 expect 125 copresent run -- "$PROGRAMS/gcc-only"
    shows 'COPRESENT_TRACE is "1", but must be the name of the file to write, or 0'
    expect 0 ls -A
    output_is ''
    expect 0 copresent run --trace ./0 -- "$PROGRAMS/gcc-only"
    [[ -s 0 ]] || fail "there is no file 0"
}

test_flags_override_variables() {
    COPRESENT_DEVICE=cuda COPRESENT_DEVICE_NUM=1 ACC_DEVICE_NUM=3 \
        environment --device auto --device-num 2
    shows '^COPRESENT_DEVICE=cpu$'
    selects_device 2
}

test_preloads() {
    LD_PRELOAD=libm.so.6 environment
    shows "^LD_PRELOAD=$lib/libcopresent-auto.so:libm.so.6$"
    COPRESENT_NO_AUTO=1 environment
    lacks '^LD_PRELOAD'
    environment --no-auto --summary
    shows "^LD_PRELOAD=$lib/libcopresent.so$" '^COPRESENT_SUMMARY=1$' '^COPRESENT_NO_AUTO=1$'
    environment --check
    shows "^LD_PRELOAD=$lib/libcopresent-check.so:$lib/libcopresent-auto.so$" '^COPRESENT_CHECK=1$'
}

test_file_names() {
    mkdir -p 100%r/rank0
    cd 100%r
    COPRESENT_TRACE=trace-%p.json environment --report rank%r/report.json
    shows '^COPRESENT_REPORT=/.*/100%%r/rank%r/report.json$' \
        '^COPRESENT_TRACE=/.*/100%%r/trace-%p.json$'
    SLURM_PROCID=1 expect 125 copresent run --report rank%r/report.json -- true
    shows 'cannot write the report to .*there is no folder /.*/100%r/rank1$'
    expect 125 copresent run --trace rank0 -- true
    shows 'cannot write the trace to rank0: that names a folder'
}

test_local_rank_picks_the_device() {
    local name
    for name in {OMPI,MV2}_COMM_WORLD_LOCAL_RANK MPI_LOCALRANKID PALS_LOCAL_RANKID \
        PMI_LOCAL_RANK FLUX_TASK_LOCAL_ID JSM_NAMESPACE_LOCAL_RANK; do
        output=$(env "$name=6" SLURM_LOCALID=0 copresent run -- env)
        selects_device 2
    done
    SLURM_LOCALID=5 COPRESENT_CPU_DEVICES=2 environment
    selects_device 1
    mock_gpus 3
    SLURM_LOCALID=5 environment
    selects_device 2
}

test_the_innermost_launcher_counts() {
    local name
    for name in FLUX_TASK_RANK JSM_NAMESPACE_RANK PMI_RANK; do
        expect 0 env "$name=7" SLURM_PROCID=0 copresent run --report "$name-%r" -- true
        grep -q '"rank": 7' "$name-7" || fail "$name is not the rank"
    done
    FLUX_TASK_LOCAL_ID=1 JSM_NAMESPACE_LOCAL_RANK=0 environment
    selects_device 1
    MPI_LOCALRANKID=3 FLUX_TASK_LOCAL_ID=0 environment
    selects_device 3
}

test_users_number_beats_the_rank() {
    local name
    for name in COPRESENT_DEVICE_NUM ACC_DEVICE_NUM OMP_DEFAULT_DEVICE; do
        output=$(env "$name=3" SLURM_LOCALID=1 copresent run -- env)
        selects_device 3
    done
    ACC_DEVICE_NUM=1 OMP_DEFAULT_DEVICE=2 expect 0 copresent run -- printenv OMP_DEFAULT_DEVICE
    shows '^2$' 'warning: ACC_DEVICE_NUM=1 and OMP_DEFAULT_DEVICE=2 name different devices'
}

test_under_mpirun() {
    expect 0 mpirun --allow-run-as-root --oversubscribe -n 3 -x COPRESENT_CPU_DEVICES=2 \
        copresent run -- sh -c 'echo "$OMPI_COMM_WORLD_RANK on $ACC_DEVICE_NUM"'
    shows '^0 on 0$' '^1 on 1$' '^2 on 0$'
}

# ranks_use DEVICES COMMAND...: the devices that three ranks work on, in order.
ranks_use() {
    expect 0 "${@:2}" "$PROGRAMS/device-numbers"
    output=$(sort <<<"$output" | xargs)
    output_is "$1"
}

test_outside_the_launcher() {
    local mpirun=(mpirun --allow-run-as-root --oversubscribe -n 3)
    ranks_use '0 1 2' copresent run -- "${mpirun[@]}"
    # A batch script is a task too.
    export SLURM_LOCALID=0
    ranks_use '0 1 2' copresent run -- "${mpirun[@]}"
    COPRESENT_CPU_DEVICES=2 ranks_use '0 0 1' copresent run -- "${mpirun[@]}"
    ranks_use '0 0 0' copresent run --device-num 0 -- "${mpirun[@]}"
    ranks_use '0 1 2' copresent run -- "${mpirun[@]}" copresent run --
    ranks_use '3 3 3' copresent run --device-num 3 -- "${mpirun[@]}" copresent run --
}

test_an_inner_run_chooses_anew() {
    # inner SETTING [FLAG...]: like `environment`, under a `run` with those flags and a launcher.
    inner() { output=$(copresent run "${@:2}" -- env "$1" copresent run -- env); }
    SLURM_LOCALID=1 inner SLURM_LOCALID=2
    selects_device 2
    shows "^LD_PRELOAD=$lib/libcopresent-auto.so$" "^LD_LIBRARY_PATH=$lib/copresent/cpu$"
    lacks '^OMP_TARGET_OFFLOAD'
    SLURM_LOCALID=1 inner SLURM_LOCALID=
    lacks DEVICE_NUM OMP_DEFAULT_DEVICE
    SLURM_LOCALID=1 inner ACC_DEVICE_NUM=3
    selects_device 3

    # The outer one runs on a login node.
    mock_gpus 1
    CUDA_VISIBLE_DEVICES=-1 inner CUDA_VISIBLE_DEVICES=0
    shows '^COPRESENT_DEVICE=cuda$' '^ACC_DEVICE_TYPE=nvidia$' \
        "^LD_LIBRARY_PATH=$lib/copresent/cuda:$MOCK_CUDA_DIR$"
    inner CUDA_VISIBLE_DEVICES=0 --device cpu
    shows '^COPRESENT_DEVICE=cpu$'
}

test_a_rank_names_the_gpu_that_it_leaves_unused() {
    mock_gpus 1
    CUDA_VISIBLE_DEVICES=-1 expect 0 copresent run -- \
        env CUDA_VISIBLE_DEVICES=0 SLURM_LOCALID=0 "$PROGRAMS/gcc-only"
    shows 'warning: this rank has a GPU but uses the CPU device' '^value 1$'
}

test_tree_with_spaces() {
    mkdir 'my tree'
    cp -a "$COPRESENT_PREFIX"/{bin,lib} 'my tree'
    ln -s 'my tree/bin/copresent' link
    expect 0 ./link run -- cat /proc/self/maps
    shows '/my tree/lib/libcopresent-auto.so'
    expect 0 ./link run -- "$PROGRAMS/sound"
    output_is $'the program runs\nvalue 12'

    mv 'my tree' my:tree
    expect 125 my:tree/bin/copresent run -- true
    shows "move copresent to a path without ':'"
}

test_incomplete_tree() {
    mkdir bin
    cp "$COPRESENT_PREFIX/bin/copresent" bin
    expect 125 bin/copresent run -- true
    shows 'lib/libcopresent-auto.so is missing'
}

test_address_sanitizer() {
    ASAN_OPTIONS=detect_leaks=0 expect 0 copresent run -- "$PROGRAMS/sanitized"
    shows '^value 1$'
}

run_case "$1"
