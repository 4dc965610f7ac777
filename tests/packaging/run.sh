#!/usr/bin/env bash
# Gets copresent in each way that it is shipped, installs it outside the checkout, and runs the
# poster's program. Name cases to run only those.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A repository of the working tree, so that the checkout needs no history.
make_repository() {
    git init --quiet repository
    git -C repository --work-tree="$root" add --all
    git -C repository -c user.name=test -c user.email=test@localhost commit --quiet --message=test
    git -C repository checkout --quiet .
}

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

unpack_into() {
    tar -xf "$work"/repository/dist/* -C "$1"
    rm -r "$work/repository/dist"
}

# Enters the unpacked source archive. Both builds from source lie in it, so that the second takes
# the first one's crates as they were compiled.
enter_sources() {
    if [[ ! -e $work/sources ]]; then
        cd "$work/repository"
        scripts/archive.sh source
        unpack_into "$work"
        mv "$work"/copresent-*/ "$work/sources"
    fi
    cd "$work/sources"
    # Unoptimised builds take a fraction of the time. An empty home has no registry to fall back on.
    export CMAKE_BUILD_TYPE=Debug CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
    export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup} HOME=$work/home CARGO_NET_OFFLINE=true
    unset CARGO_HOME
}

# Runs a command while the sources and their builds are not there to lean on.
without_sources() {
    cd "$HOME"
    mv "$work/sources" "$work/hidden"
    "$@"
    mv "$work/hidden" "$work/sources"
}

test_binary_archive() {
    cd "$work/repository"
    scripts/archive.sh binary
    cd "$OLDPWD"
    unpack_into .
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
    enter_sources
    cmake -S . -B build
    cmake --build build
    cmake --install build --prefix ~/copresent
    export PATH=~/copresent/bin:$PATH
    [[ $(command -v copresent) == ~/copresent/bin/copresent ]] || die "it is not on the path"
    without_sources build_and_run_poster ~/copresent
}

test_fetch_content() {
    enter_sources
    quietly cmake -G Ninja -S tests/packaging/fetch-content -B parent \
        -DREPOSITORY="file://$work/repository" -DCOMMIT="$(git -C ../repository rev-parse HEAD)" \
        -DCOPRESENT_CARGO_TARGET_DIR="$PWD/build/cargo"
    quietly cmake --build parent
    quietly cmake --install parent --prefix ~/installed
    mv ~/installed ~/moved
    without_sources run_poster ~/moved ~/moved/bin
}

install_copresent
export COPRESENT_PREFIX=$prefix
make_repository
mkdir home
(($#)) || set -- binary_archive pkg_config source_archive fetch_content
for name; do
    started=$SECONDS
    mkdir "$name"
    (
        cd "$name"
        "test_$name"
    )
    echo "packaging: $name passed in $((SECONDS - started)) s"
done
