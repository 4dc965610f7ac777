#!/usr/bin/env bash
# Plants one mistake at a time in the examples, and asks --compare and --check=strict for its line.
#
#   run.sh PREFIX [PROGRAM...]
#
# Prints the table of docs/troubleshooting.md. Of all programs, it fails with fewer than 200
# variants, or if under 95% of those that change the answer are traced. It always fails if a program
# with no mistake is blamed. The logs stay in build/seeded.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/common.sh
source "$here/../../scripts/common.sh"
# shellcheck source=tests/seeded/programs.sh
source "$here/programs.sh"

work=$build_dir/seeded
offload=(-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu)

# compile gnu|serial|llvm SOURCE, into the current folder
compile() {
    local flags=(-O2 -g -w -I"$root/$folder" -I"$root/c-examples/common" -I"$prefix/include" -c "$2"
        -o "$1-${2##*/}.o")
    case $1 in
    gnu) gcc -fopenacc -foffload=disable "${flags[@]}" ;;
    serial) gcc "${flags[@]}" ;;
    llvm) clang-19 "${offload[@]}" -fPIC "${flags[@]}" ;;
    esac
}

link() {
    local libraries=(-L"$prefix/lib" -lcopresent "-Wl,-rpath,$prefix/lib:\$ORIGIN")
    if ((${#llvm[@]})); then
        [[ -e libhalf.so ]] ||
            clang-19 "${offload[@]}" -shared llvm-*.o -lm -Wl,-rpath,/usr/lib/llvm-19/lib -o libhalf.so
        libraries+=(-L. -lhalf)
    fi
    gfortran -fopenacc -foffload=disable ./[gs]*.o "${libraries[@]}" -o program
}

# run LOG FLAG...: the log ends with the exit status.
run() {
    local status=0
    (timeout 20 "$prefix/bin/copresent" run --device cpu "${@:2}" ./program "${arguments[@]}" ||
        exit) &>"$1" || status=$?
    echo "status $status" >>"$1"
    return "$status"
}

# Builds and records the program as it is, and lists its variants.
prepare() {
    local source
    describe "$1"
    mkdir -p "$work/$1/original"
    cd "$work/$1/original"
    for source in "${gnu[@]}"; do compile gnu "$root/$folder/$source"; done
    for source in "${serial[@]}"; do compile serial "$root/$folder/$source"; done
    for source in "${llvm[@]}"; do compile llvm "$root/$folder/$source"; done
    link
    if ! { run plain.log && run record.log --record recording &&
        run compare.log --compare recording && run strict.log --check=strict; } ||
        grep -E '(fault|warning) \[' compare.log strict.log >&2; then
        die "$1 fails or is blamed with no mistake in it; see $PWD"
    fi
    for source in "${planted[@]}"; do
        awk -v model="$model" -f "$here/mistakes.awk" "$root/$folder/$source" | sed "s/^/$1\t$source\t/"
    done >../variants
}

answer() {
    sed 's/, moves [0-9]* bytes//' "$1"
}

# Whether a tool fails the run, and names one of the lines.
traces() {
    local line
    ! run "$@" || return 1
    for ((line = first; line <= last; line++)); do
        ! grep -qE "/$source:$line([^0-9]|$)" "$1" || return 0
    done
    return 1
}

# Prints the kind, and whether the answer changed and each tool has traced it.
try() {
    local number program source kind line first last text changed=1 compared=1 checked=1
    IFS=$'\t' read -r number program source kind line first last text <<<"$1"
    describe "$program"
    mkdir "$work/$program/$number"
    cd "$work/$program/$number"
    echo "$source:$line: $text" >mistake
    TEXT=$text awk -v line="$line" 'NR == line { $0 = ENVIRON["TEXT"] } 1' "$root/$folder/$source" >"$source"
    cp ../original/*.o .
    cp ../original/*.mod . 2>/dev/null || true
    if [[ $model == acc ]]; then
        ((${#llvm[@]} == 0)) || cp ../original/libhalf.so .
        compile gnu "$PWD/$source"
    else
        compile llvm "$PWD/$source"
    fi
    link
    # The delay keeps a missing wait from being lucky.
    COPRESENT_CPU_DELAY_MS=$([[ $kind == *wait ]] && echo 2 || echo 0) run plain.log || true
    ! cmp -s <(answer plain.log) <(answer ../original/plain.log) || changed=0
    traces compare.log --compare ../original/recording || compared=0
    traces strict.log --check=strict || checked=0
    rm -f ./*.o ./*.so program
    printf '%s\t%s\t%s\t%s\t%s\n' "$kind" "$changed" "$compared" "$checked" "$PWD"
}

print_table() {
    awk -F '\t' -v is_whole="$1" '
        function count(row) {
            all[row]++; changed[row] += $2; compared[row] += $2 && $3; checked[row] += $2 && $4
            traced[row] += $2 && ($3 || $4)
        }
        { count($1); count("all") }
        $2 && !$3 && !$4 { print "not traced: " $5 }
        END {
            print "| Mistake | Variants | Change the answer | `--compare` | `--check=strict` | Either |"
            print "|---|---|---|---|---|---|"
            rows = split("wrong map type,short section,dropped update,dropped wait,wrong bound," \
                "missing reduction,all", kinds, ",")
            for (i = 1; i <= rows; i++) {
                row = kinds[i]
                printf "| %s | %d | %d | %d | %d | %d |\n", toupper(substr(row, 1, 1)) substr(row, 2),
                    all[row], changed[row], compared[row], checked[row], traced[row]
            }
            exit is_whole && (all["all"] < 200 || traced["all"] < 0.95 * changed["all"])
        }' "$work/results"
}

(($#)) || die "usage: run.sh PREFIX [PROGRAM...]"
prefix=$(realpath "$1")
[[ $(uname -m) == x86_64 ]] || skip_because "The seeded test" "--check=strict needs x86-64"
# Threads that spin would starve the other variants.
export OMP_WAIT_POLICY=passive
ulimit -c 0
case ${2-} in
--prepare) prepare "$3" ;;
--try) try "$3" ;;
*)
    (($# == 1)) || programs=("${@:2}")
    rm -rf "$work"
    printf '%s\n' "${programs[@]}" | xargs -n 1 -P "$CMAKE_BUILD_PARALLEL_LEVEL" "$0" "$prefix" --prepare
    cat "$work"/*/variants | nl -w 1 |
        xargs -d '\n' -n 1 -P "$CMAKE_BUILD_PARALLEL_LEVEL" "$0" "$prefix" --try >"$work/results"
    print_table $(($# == 1))
    ;;
esac
