# shellcheck shell=bash
# What the benchmark scripts share.
# shellcheck source=tests/support/http.sh
. "$(dirname "${BASH_SOURCE[0]}")/../support/http.sh"

BENCH=$BUILD/tests/bench
SMALL_CASES=(launch_finish launch_read burst job temporaries profiled)
BULK_CASES=(upload_1m download_1m upload_256m download_256m)
export BENCH SMALL_CASES BULK_CASES

# measure LABEL COMMAND...: adds "LABEL.NAME VALUE" lines to the figures.
measure() {
    POCL_CACHE_DIR=$WORK/local-cache "${@:2}" >measured
    sed "s/^/$1./" measured >>figures
}

serve() {
    start_server "$@"
    export TELECL_URL=$URL TELECL_TOKEN=$TOKEN
}
