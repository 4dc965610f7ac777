#!/usr/bin/env bash
# Sets up a Debian 12 machine, builds copresent, and runs the poster's program on the CPU device,
# with and without sharing. The right answer is 3.3 6.3 ... 30.3.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

programs=$build_dir/poster

# Adds up what libgomp's plugin, libomptarget and copresent each say they copied.
bytes_moved() {
    awk '
        function number(pattern) {
            match($0, pattern "[0-9]+")
            text = substr($0, RSTART, RLENGTH)
            gsub(/[^0-9]/, "", text)
            return text
        }
        /^copresent cpu device:/ { to_device += $4; to_host += $8 }
        /Copying data from host to device/ { to_device += number("Size=") }
        /Copying data from device to host/ { to_host += number("Size=") }
        /^  "bytes_to_device"/ { to_device += number(": ") }
        /^  "bytes_to_host"/ { to_host += number(": ") }
        END { printf "%d bytes to the device, %d to the host\n", to_device, to_host }
    ' "$@"
}

# show TITLE PROGRAM [FLAG...]
show() {
    local title=$1 program=$2 log=$programs/log report=$programs/report.json
    shift 2
    printf '\n%s\n  $ copresent run %s-- %s\n' "$title" "${*:+$* }" "$program"
    : >"$report"
    local status=0
    COPRESENT_CPU_STATS=1 LIBOMPTARGET_INFO=32 "$prefix/bin/copresent" run --device cpu \
        --report "$report" "$@" -- "$programs/$program" 2>"$log" || status=$?
    # The program stops with this message when it sees that the runtimes did not share.
    if ((status != 0)) && ! grep -q 'went through the host' "$log"; then
        die "$program failed:"$'\n'"$(<"$log")"
    fi
    echo "   $(bytes_moved "$log" "$report")"
}

build_poster() {
    quietly cmake -G Ninja -S "$root/fortran-examples/poster" -B "$programs" \
        -Dcopresent_DIR="$prefix/lib/cmake/copresent" "${flags[@]}"
    quietly cmake --build "$programs"
}

"$root/scripts/setup.sh" demo
install_copresent
flags=()
build_poster

echo "An 80-byte array, in gfortran's OpenACC data region, meets an OpenMP kernel from flang."
echo "The byte counts include the kernels' scalar arguments."
show "Each runtime has its own copy, so the OpenMP kernel's work is lost:" \
    poster_unmodified_flang --no-auto
show "Updates around the call mend that, through the host:" poster_through_host --no-auto
show "copresent_share lends OpenACC's copy to OpenMP:" poster_shared_flang --no-auto
show "The automatic mode does so for the first, unmodified program:" poster_unmodified_flang

echo
status=0
use_gcc gcc16 || status=$?
case $status in
0)
    programs=$build_dir/poster-gcc16
    build_poster
    show "And with gfortran 16 in place of 12:" poster_unmodified_flang
    ;;
"$SKIPPED") ;;
*) exit "$status" ;;
esac
