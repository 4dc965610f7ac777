#!/usr/bin/env bash
# nvcc compiles the hand-written kernels without a warning, and gives each the name and the
# parameters that clang does, so that copresent_launch can call either.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Prints a line for each kernel of a PTX file: its name, and the sizes of its parameters.
signatures() {
    tr -d '\n' <"$1" | grep -oE '\.entry [^)]*' |
        sed -E 's/\w+_param_[0-9]+//g; s/\.[bsuf]([0-9]+)/\1/g; s/\s+/ /g' | sort
}

for source in tests/kernels c-examples/schedules benches/hand-written; do
    source=$root/$source/kernels.c
    "$cuda_path/bin/nvcc" -x cu -arch=sm_90 -Werror all-warnings -I"$prefix/include" --ptx \
        "$source" -o "$work/nvcc.ptx"
    "$cuda_path/bin/ptxas" -arch=sm_90 --warning-as-error "$work/nvcc.ptx" -o "$work/nvcc.cubin"
    clang-19 --target=nvptx64-nvidia-cuda -march=sm_90 --cuda-path="$cuda_path" -ffreestanding \
        -O3 -I"$prefix/include" -S "$source" -o "$work/clang.ptx"

    signatures "$work/nvcc.ptx" >"$work/nvcc.txt" || die "nvcc made no kernel of $source"
    # Some kernels of the tests are for clang alone.
    different=$(comm -23 "$work/nvcc.txt" <(signatures "$work/clang.ptx"))
    [[ -z $different ]] || die "clang declares these kernels otherwise:"$'\n'"$different"
    echo "nvcc and clang agree on $(wc -l <"$work/nvcc.txt") kernels of $source"
done
