#!/usr/bin/env bash
# port.sh FOLDER: builds the project as FOLDER/diffuse-0, and again as diffuse-1 to diffuse-4 after
# changing the directives of one more kernel file each time.
# shellcheck source=tests/crossing/support.sh
source "$(dirname "$0")/support.sh"

mkdir -p "$1"
folder=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$here"/project/* "$work"
cd "$work"

step=0
for kernel in '' flux update source decay; do
    # shellcheck disable=SC2016 # A directive, not a variable.
    [[ -z $kernel ]] || sed -i -E \
        's/!\$acc parallel loop (.*) present.*/!$omp target parallel do \1/' "${kernel}_kernel.f90"
    OMPI_FC=copresent-fc make --silent -j2
    cp diffuse "$folder/diffuse-$((step++))"
done
