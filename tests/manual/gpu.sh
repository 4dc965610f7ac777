#!/usr/bin/env bash
# The manual's recipes for a GPU, which CI cannot run. Start it in the root of a checkout.
#
#   gpu.sh build    on Debian 12, with copresent in ~/copresent; needs no GPU
#   gpu.sh run      on a GPU node, with the dist/ that `build` made
set -euo pipefail

build() {
    scripts/setup.sh gpu
    cmake -S fortran-examples/poster -B build/poster-gpu -DCMAKE_PREFIX_PATH=~/copresent \
        -DCOPRESENT_OFFLOAD=sm_90 -DCOPRESENT_CUDA_PATH="$PWD/build/tools/cuda-12"
    cmake --build build/poster-gpu

    local project
    for project in fortran-examples/tutorial c-examples/porting/project; do
        rm -rf build/by-make
        cp -r "$project" build/by-make
        (
            PATH=$HOME/copresent/bin:$PWD/build/tools/cuda-12/bin:$PATH
            cd build/by-make
            make GPU=sm_90
        )
    done
    scripts/gpu-bundle.sh build sm_90
}

run() {
    scripts/gpu-bundle.sh run dist/copresent-sm_90.tar.xz
    scripts/gpu-bundle.sh exec dist/copresent-sm_90.tar.xz copresent run -- poster_unmodified_flang
    scripts/gpu-bundle.sh exec dist/copresent-sm_90.tar.xz copresent-bench --csv figures.csv
    scripts/gpu-bundle.sh exec dist/copresent-sm_90.tar.xz \
        copresent run --no-auto -- livermore --time --size 1048576
    scripts/gpu-bundle.sh exec dist/copresent-sm_90.tar.xz su3_compare
    scripts/gpu-bundle.sh exec dist/copresent-sm_90.tar.xz copresent run -- schedules 384 --time
    scripts/gpu-bundle.sh exec dist/copresent-sm_90.tar.xz bench-hand-written
}

case ${1-} in
build) build ;;
run) run ;;
*)
    echo "usage: gpu.sh build|run" >&2
    exit 2
    ;;
esac
