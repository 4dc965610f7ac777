#!/usr/bin/env bash
# Installs the compilers that Debian 12 lacks, from conda-forge through micromamba.
#
#   toolchains.sh [gcc13] [gcc14] [gcc15] [gcc16]    all of them by default
#
# Each goes into a folder of COPRESENT_TOOLCHAINS, and takes 450 MB. Status 77 says that one was
# skipped, as there is no micromamba or the download failed.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

skip() {
    skip_because "$name" "$*"
}

# conda_forge FOLDER PACKAGE...
conda_forge() {
    local folder=$1 verb=install output
    shift
    command -v micromamba >/dev/null || skip "micromamba is needed to install it"
    if [[ ! -e $folder/.complete ]]; then
        verb=create
        rm -rf "$folder"
    fi
    echo "Installing $*"
    output=$(micromamba "$verb" -q -y -p "$folder" --override-channels -c conda-forge "$@" 2>&1) ||
        skip "micromamba could not install it:"$'\n'"$output"
    touch "$folder/.complete"
}

# conda-forge's libgomp loads no plugin, and its drivers tie each program to it. The ones written
# here link to the system's libgomp and C library, and to this release's other runtimes.
write_gcc_drivers() {
    local folder=$1 drivers=$1/drivers library driver
    mkdir -p "$drivers/lib"
    cp "$folder"/lib/gcc/*/*/builtin.specs "$drivers/specs"
    ln -sf "$(gcc -print-file-name=libgomp.so)" "$drivers/"
    for library in gfortran.so.5 quadmath.so.0 stdc++.so.6 gcc_s.so.1; do
        ln -sf "../../lib/lib$library" "$drivers/lib/"
    done
    for driver in gcc g++ gfortran; do
        printf '#!/bin/bash\nexec %q --sysroot=/ -B%q "$@"\n' \
            "$folder/bin/$(uname -m)-conda-linux-gnu-$driver" "$drivers/" >"$drivers/$driver"
        chmod +x "$drivers/$driver"
    done
    printf '*link:\n+ --enable-new-dtags -rpath %s\n\n' "${drivers// /\\ }/lib" >>"$drivers/specs"
}

install_gcc() {
    local major=$1 folder=$toolchains/gcc-$1 platform=linux-64
    [[ $(uname -m) == x86_64 ]] || platform=linux-$(uname -m)
    [[ ! -e $folder/drivers/.complete ]] || return 0
    conda_forge "$folder" {gcc,gxx,gfortran}"_impl_$platform=$major"
    write_gcc_drivers "$folder"
    touch "$folder/drivers/.complete"
}

# locked FOLDER COMMAND...: several checkouts may share the folder.
locked() {
    mkdir -p "$toolchains"
    exec 9>"$toolchains/$1.lock"
    flock 9
    "${@:2}"
}

install() {
    case $1 in
    gcc1[3-6]) locked "gcc-${1#gcc}" install_gcc "${1#gcc}" ;;
    *) die "'$1' is none of: ${extra_toolchains[*]}" ;;
    esac
}

status=0
for name in "${@:-${extra_toolchains[@]}}"; do
    # A subshell in a condition would ignore errors.
    set +e
    (set -e && install "$name")
    result=$?
    set -e
    ((result == 0 || result == SKIPPED)) || exit "$result"
    ((result == 0)) || status=$SKIPPED
done
((status == 0)) || exit "$status"
