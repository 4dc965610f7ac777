#!/usr/bin/env bash
# Module variables, constants, printing and calls among two moved files and gfortran's, against
# gfortran alone. Then what a change to a module does to flang's copy of it.
# shellcheck source=tests/crossing/support.sh
source "$(dirname "$0")/support.sh"

cp -r "$here/features" "the sources"
mkdir "the modules" alone
sources=("the sources"/{store.F90,first.f90,second.f90,callback.f,main.f90})
gfortran -Jalone "${sources[@]}" -o alone/program
alone/program >expected

flags=(-O2 -fopenacc -J "the modules")
moving "first.f90 second.f90 callback.f" "${flags[@]}" -c "${sources[@]}"
copresent fc "${flags[@]}" ./*.o -o mixed
prints_as_expected ./mixed
[[ $(nm mixed | grep -c ' [BDVv] __first_MOD_pair$') == 1 ]] || fail "pair does not exist once"

sed -i 's/\[2, 3, 5, 7\]/[2, 4, 5, 7]/' "${sources[0]}"
copresent fc "${flags[@]}" -c "${sources[0]}"
moving first.f90 "${flags[@]}" -c "${sources[1]}"
copresent fc "${flags[@]}" ./*.o -o changed
read -r before _ <expected
sed -i "1s/$before/$((before + 1))/" expected
prints_as_expected ./changed
