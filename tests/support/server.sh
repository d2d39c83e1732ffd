# shellcheck shell=bash
# Starts servers for shell tests, and runs a script's test_* functions as TAP.
# Each test runs in a subshell with its own folder, and what it starts ends with it.

SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${TELECL_BUILD:-$SOURCE/build}
export BUILD SOURCE
STARTED=()

fail() {
    echo "$*" >&2
    exit 1
}

# eventually COMMAND...: retries until it succeeds, for at most 30 seconds.
eventually() {
    local deadline=$((SECONDS + 30))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "never came true: $*"
        sleep 0.05
    done
}

# background COMMAND...: sets PID.
background() {
    "$@" &
    PID=$!
    STARTED+=("$PID")
}

# start_server [OPTION...]: sets URL, SERVER (its pid) and LOG. STATE, if set, is its state folder.
start_server() {
    LOG=$(mktemp "$WORK/log.XXXXXX")
    TELECL_TOKEN=$TOKEN background "${LAUNCHER[@]}" "$BUILD/telecld" --listen 127.0.0.1:0 \
        --state-dir "${STATE:-$WORK/state}" --drain-timeout 1 "$@" >"$LOG" 2>&1
    SERVER=$PID
    eventually grep -q -e '^listening on' -e '^telecld:' "$LOG"
    URL=$(sed -n 's/^listening on //p' "$LOG")
    [[ $URL ]] || fail "the server did not start: $(cat "$LOG")"
}

# A sanitizer's report makes the exit status non-zero.
stop_server() {
    kill "$SERVER"
    wait "$SERVER" || fail "the server exited with status $?"
    SERVER=
}

# For a program that cannot pick a port itself. It is below those that the kernel hands out.
free_port() {
    local port
    while port=$((20000 + RANDOM % 12000)) && grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp{,6}; do :; done
    echo "$port"
}

# through_icd COMMAND...: runs a program that sees the servers in URL, and any drivers in $WORK/vendors.
through_icd() {
    mkdir -p "$WORK/vendors"
    echo "$BUILD/.libs/libtelecl-icd.so" >"$WORK/vendors/telecl.icd"
    TELECL_URL=$URL TELECL_TOKEN=$TOKEN OCL_ICD_VENDORS=$WORK/vendors/ POCL_CACHE_DIR=$WORK/local-cache \
        env -u OCL_ICD_FILENAMES "$@"
}

icd_job() {
    through_icd timeout 120 "$BUILD/tests/icd/job" "$@"
}

# The pids of the server's workers.
workers() {
    pgrep -P "$SERVER" || true
}

is_gone() {
    [[ ! -e /proc/$1 || $(cut -d' ' -f3 "/proc/$1/stat") == Z ]]
}

clean_up() {
    local status=$?
    ((status == 0)) || tail -n 5 "$WORK"/log.* >&2 2>/dev/null || true
    if ((${#STARTED[@]})); then
        kill -KILL -- "${STARTED[@]}" 2>/dev/null || true
        wait 2>/dev/null
    fi
    chmod -R u+rwx "$WORK"
    rm -rf "$WORK"
}

run_test() {
    set -Eeuo pipefail
    shopt -s inherit_errexit
    trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
    WORK=$(mktemp -d)
    # Workers may run as another user.
    chmod 755 "$WORK"
    trap clean_up EXIT
    cd "$WORK"
    export XDG_STATE_HOME=$WORK/xdg-state XDG_CONFIG_HOME=$WORK/xdg-config
    unset TELECL_URL TELECL_TOKEN
    TOKEN=${TELECL_TEST_TOKEN:-admin-secret}
    SERVER=
    LAUNCHER=()
    "$1"
    [[ -z $SERVER ]] || stop_server
}

# A test calls this when the machine lacks what it needs.
skip() {
    echo "$*"
    exit 77
}

# run_tests [NAME...]
run_tests() {
    local name output number=0 failed=0 names=("$@")
    ((${#names[@]})) || mapfile -t names < <(compgen -A function test_)
    echo "1..${#names[@]}"
    for name in "${names[@]}"; do
        number=$((number + 1))
        output=$(run_test "$name" 2>&1)
        case $? in
        0) echo "ok $number - ${name#test_}" ;;
        77) echo "ok $number - ${name#test_} # SKIP $output" ;;
        *)
            echo "not ok $number - ${name#test_}"
            echo "# ${output//$'\n'/$'\n'# }"
            failed=1
            ;;
        esac
    done
    return "$failed"
}
