#!/usr/bin/env bash
# Makes a release archive in dist/, or in FOLDER, and prints its path.
#
#   archive.sh source [FOLDER]    the last commit and its crates, which build with no network
#   archive.sh binary [FOLDER]    the installed tree
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

package_id=$(cd "$root" && cargo pkgid --offline copresent)
name=copresent-${package_id##*[@#]}
folder=$(realpath -m "${2:-$root/dist}")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

case ${1-} in
source)
    git -C "$root" archive --prefix="$name/" HEAD | tar -x -C "$stage"
    cd "$stage/$name"
    mkdir -p .cargo
    quietly cargo vendor --locked --respect-source-config vendor
    cat >>.cargo/config.toml <<'CONFIG'
[source.crates-io]
replace-with = "vendored"

[source.vendored]
directory = "vendor"
CONFIG
    ;;
binary)
    name+=-linux-$(uname -m)
    install_copresent >&2
    cp -a "$prefix" "$stage/$name"
    ;;
*)
    die "usage: archive.sh source|binary [FOLDER]"
    ;;
esac

mkdir -p "$folder"
tar -czf "$folder/$name.tar.gz" -C "$stage" --owner=0 --group=0 "$name"
echo "$folder/$name.tar.gz"
