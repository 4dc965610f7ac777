# shellcheck shell=bash
# The examples that mistakes are planted in.

# shellcheck disable=SC2034 # For run.sh.
programs=(livermore_openacc livermore_openmp tide_openacc tide_openmp diffusion porting_openacc
    porting_openmp)

# Sets the example's `folder`, its sources for GCC's OpenACC (`gnu`), for the host alone (`serial`)
# and for LLVM (`llvm`), its `arguments`, and the files to plant in (`planted`) with their `model`.
# shellcheck disable=SC2034
describe() {
    gnu=() serial=() llvm=() arguments=() model=acc
    [[ $1 != *_openmp ]] || model=omp
    case $1 in
    livermore_*)
        folder=c-examples/livermore
        serial=(vectors.c stencils.c particles.c recurrences.c)
        llvm=(vectors.c stencils.c particles.c reworked.c data.c)
        gnu=(main.c check.c timing.c state.c kernels.c "${llvm[@]}")
        planted=("${llvm[@]}")
        arguments=(--size 512 none)
        [[ $model == acc ]] || arguments=(--size 512 --data openmp all)
        ;;
    tide_*)
        folder=c-examples/tide
        gnu=(main.c channel.c) serial=(channel.c) llvm=(channel.c) planted=(channel.c)
        arguments=("${1#*_}")
        ;;
    diffusion)
        folder=fortran-examples/diffusion
        gnu=(diffusion.f90) planted=(diffusion.f90)
        ;;
    porting_*)
        folder=c-examples/porting/project
        planted=({data,compute,apply}_"$model".c)
        gnu=(main.c)
        if [[ $model == acc ]]; then gnu+=("${planted[@]}"); else llvm=("${planted[@]}"); fi
        ;;
    esac
}
