# shellcheck shell=bash
# For scripts that do what the manual says. Each command stands on a line of its own, as printed or
# after `expect STATUS`, where ffi-tests/tests/docs.rs looks for it.

# shellcheck source-path=SCRIPTDIR source=../cli/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cli/support.sh"

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# The build folder of tests/.
export BUILT

# block PAGE 'WORDS': prints the page's fenced block whose first line has those words.
block() {
    WORDS=$2 awk '
        /^```/ { inside = !inside; first = inside; if (chosen) exit; next }
        first { first = 0; chosen = index($0, ENVIRON["WORDS"]) }
        chosen
        END { exit !chosen }' "$checkout/$1" || fail "$1 has no block that starts with: $2"
}

# Addresses, folders, line numbers and last digits may differ from those on a page.
generalised() {
    sed -E 's/0x[0-9a-f]+/0x/g; s/(\.[0-9]{10})[0-9]+/\1/g; s|[^ ]*/([^ /]+)|\1|g; s/(\.\w+):[0-9]+/\1/g; s/^ *\.\.\.$//'
}

# prints PAGE 'WORDS': $output has each line of that block, but for "...".
prints() {
    local printed line
    printed=$(block "$@")
    while IFS= read -r line; do
        [[ -z $line ]] || grep -qxF -- "$line" <(generalised <<<"$output") ||
            fail "$1 shows a line that was not printed: $line"
    done < <(generalised <<<"$printed")
}

# Makes the working folder a checkout in which nothing has been built.
copy_checkout() {
    cp -r "$checkout"/{benches,cmake,scripts,tests,*-examples} .
}

# The manual's ./app, unless a page builds its own.
use_poster() {
    ln -s "$BUILT/fortran-examples/poster/poster_unmodified_flang" app
}

shows_answer() {
    shows '3\.3 +6\.3 .* 30\.3'
}

# A user who has installed copresent as the README says.
follow() {
    if [[ -n ${COPRESENT_BUNDLE-} ]]; then
        echo "skipped: a bundle has no manual"
        exit 77
    fi
    export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup} HOME=$PWD/home
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_rmaps_base_oversubscribe=1
    unset COPRESENT_BUILD_DIR COPRESENT_SUITES
    mkdir "$HOME"
    ln -s "$COPRESENT_PREFIX" ~/copresent
    run_case "$1"
}
