# shellcheck shell=bash
# The telecl command, for tests.

# shellcheck source=tests/support/http.sh
. "$(dirname "${BASH_SOURCE[0]}")/http.sh"

# start_for_cli [OPTION...]: starts a server, and leads telecl to it.
start_for_cli() {
    start_server --spares 1 "$@"
    export TELECL_URL=$URL TELECL_TOKEN=$TOKEN
    cp "$SOURCE/client/examples/saxpy.cl" .
}

telecl() {
    timeout 120 "$BUILD/telecl" "$@"
}

# prints TEXT ARGUMENT...: telecl succeeds, with exactly this on standard output.
prints() {
    local output
    output=$(telecl "${@:2}") || fail "telecl ${*:2}: exit status $?"
    [[ $output == "$1" ]] || fail "telecl ${*:2}: expected \"$1\", got \"${output:0:1000}\""
}

# exits STATUS PATTERN ARGUMENT...: telecl ends so, and its output matches the pattern.
exits() {
    local status=0
    telecl "${@:3}" >said 2>&1 || status=$?
    # shellcheck disable=SC2053
    [[ $status == "$1" && $(<said) == *$2* ]] || fail "telecl ${*:3}: expected $1 and \"$2\", got $status and: $(<said)"
}
