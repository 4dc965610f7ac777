#!/usr/bin/env bash
# Prints the bandwidth of each mixed build beside that of the one-model build with the same kernel,
# which runs on its runtime alone. The build puts it beside the programs, as su3_compare.
#
#   compare.sh [FOLDER_OF_THE_PROGRAMS [SITES]]
set -euo pipefail

folder=${1:-$(dirname "$0")}
sites=${2:-2097152}

compare() {
    local mapping=$1 kernel=$2 variant=$3 alone mixed
    alone=$(copresent run --no-auto -- "$folder/su3_${kernel}_$kernel" "$variant" "$sites")
    mixed=$(copresent run -- "$folder/su3_${mapping}_$kernel" "$variant" "$sites")
    printf '%-15s %-10s %-8s ' "$variant" "$mapping" "$kernel"
    echo "${alone%% *} ${mixed%% *}" |
        awk '{ printf "%15.2f %11.2f %6.1f%%\n", $1, $2, 100 * $2 / $1 }'
}

echo "variant         mapped by  kernel   one model, GB/s mixed, GB/s   ratio"
for variant in mapped managed managed+mapped; do
    compare openmp openacc "$variant"
    compare openacc openmp "$variant"
done
