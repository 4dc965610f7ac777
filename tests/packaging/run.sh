#!/usr/bin/env bash
# Gets copresent in each way that it is shipped, installs it outside the checkout, and runs the
# poster's program. The source routes take the last commit. Name cases to run only those.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Unoptimised builds take a fraction of the time, and the two clones share their dependencies.
cheap=(-G Ninja -DCMAKE_BUILD_TYPE=Debug)
shared_crates=-DCOPRESENT_CARGO_TARGET_DIR=$work/cargo

# expect_answer PREFIX RUN-ARGUMENT...
expect_answer() {
    local tree=$1 output
    shift
    output=$(timeout 60 "$tree/bin/copresent" run --device cpu "$@")
    [[ $output == *" 3.3   6.3 "*" 30.3" ]] || die "$* printed: $output"
}

# run_poster PREFIX PROGRAM-FOLDER
run_poster() {
    expect_answer "$1" -- "$2/poster_unmodified_flang"
    expect_answer "$1" --no-auto -- "$2/poster_shared_flang"
    expect_answer "$1" --no-auto -- env -u COPRESENT_NO_AUTO "$2/poster_linked"
}

# Uses CMake's default generator, make, which no other test does.
build_and_run_poster() {
    local tree=$1
    quietly cmake -S "$root/fortran-examples/poster" -B poster -DCMAKE_PREFIX_PATH="$tree"
    quietly cmake --build poster --target poster_unmodified_flang poster_shared_flang poster_linked
    run_poster "$tree" poster
}

# Leaves nothing but the installed tree, so that it cannot lean on the others.
install_from() {
    local source=$1
    shift
    quietly cmake -S "$source" -B build "${cheap[@]}" "$@"
    quietly cmake --build build
    quietly cmake --install build --prefix "$PWD/installed"
    rm -rf build "$source"
}

test_binary_archive() {
    tar -xf "$("$root/scripts/archive.sh" binary .)"
    mv copresent-*/ "moved tree"
    if grep -rIlF -e "$prefix" -e "$root" "moved tree"; then
        die "these files name the place where they were built"
    fi
    build_and_run_poster "$PWD/moved tree"
}

test_pkg_config() {
    local example=$root/c-examples/poster-reversed flags
    cp -a "$prefix" moved
    export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig
    read -ra flags < <(pkg-config --cflags --libs copresent)
    [[ ${flags[*]} == -I$PWD/moved/*-L$PWD/moved/* ]] || die "pkg-config gave ${flags[*]}"

    clang-19 -O2 -fPIC -shared -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu "$example/compute.c" \
        "${flags[@]}" -Wl,-rpath,"$PWD/moved/lib:/usr/lib/llvm-19/lib" -o libcompute.so
    gcc -O2 -fopenacc -foffload=disable "$example/main.c" -L. -lcompute -Wl,-rpath,"$PWD" -o main
    expect_answer moved --no-auto -- ./main
}

test_source_archive() {
    tar -xf "$("$root/scripts/archive.sh" source .)"
    # An empty home has no registry to fall back on.
    CARGO_HOME=$PWD/empty CARGO_NET_OFFLINE=true install_from copresent-*/
    build_and_run_poster "$PWD/installed"
}

test_git_clone() {
    git clone --quiet "file://$root" clone
    install_from clone "$shared_crates"
    build_and_run_poster "$PWD/installed"
}

test_fetch_content() {
    cp -r "$root/tests/packaging/fetch-content" parent
    install_from parent "$shared_crates" \
        -DREPOSITORY="file://$root" -DCOMMIT="$(git -C "$root" rev-parse HEAD)"
    mv installed moved
    run_poster "$PWD/moved" moved/bin
}

install_copresent
(($#)) || set -- binary_archive pkg_config source_archive git_clone fetch_content
for name; do
    if [[ $name =~ source|git|fetch && ! -e $root/.git ]]; then
        echo "packaging: $name skipped: this is not a git checkout"
        continue
    fi
    started=$SECONDS
    mkdir "$name"
    (
        cd "$name"
        "test_$name"
    )
    echo "packaging: $name passed in $((SECONDS - started)) s"
done
