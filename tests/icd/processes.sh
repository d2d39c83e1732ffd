#!/usr/bin/env bash
# Whole programs on the driver: finding servers, losing them, and leaving.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

test_without_a_server_the_driver_does_nothing() {
    URL='' icd_job >out 2>&1 && fail "a platform was found"
    [[ ! -s out ]] || fail "it said: $(cat out)"
}

test_a_local_device_and_two_servers_work_side_by_side() {
    start_server
    first=$URL
    STATE=$WORK/second start_server
    mkdir vendors
    echo libpocl.so.2 >vendors/pocl.icd
    URL="$first, $URL" icd_job 3 5 >out
    grep -q "right on Portable" out
    grep -qF "right on telecl (${first#http://})" out
    grep -qF "right on telecl (${URL#http://})" out
}

# says_once WORDS: the program finds no platform, and the driver prints one line.
says_once() {
    icd_job >out 2>&1 && fail "a platform was found"
    [[ $(wc -l <out) == 1 && $(cat out) == "telecl: "*"$1"* ]] || fail "it said: $(cat out)"
}

test_a_server_that_refuses_or_is_silent_or_is_down_costs_one_line() {
    start_server
    TOKEN=wrong says_once "refused the token"
    kill -STOP "$SERVER"
    says_once "Timeout"
    kill -CONT "$SERVER"
    stop_server
    says_once "cannot reach $URL"
}

test_calls_fail_when_the_server_stops_in_mid_work() {
    for signal in KILL TERM; do
        start_server --drain-timeout 0
        background icd_job 1 0 >out 2>&1
        eventually grep -q right out
        kill "-$signal" "$SERVER"
        wait "$SERVER" || true
        SERVER=
        wait "$PID" || [[ $? == 3 ]] || fail "the program did not end by itself: $(cat out)"
        grep -q 'failed with -[0-9]*, then -5; no event is left open' out || fail "$(cat out)"
        [[ $(grep -c '^telecl: ' out) == 1 ]]
    done
}

test_an_exit_without_releases_frees_the_session() {
    start_server
    icd_job
    eventually is_true /v1/sessions '.sessions == []'
}

test_a_thousand_launches_take_a_few_round_trips() {
    start_server
    TELECL_TRACE=1 icd_job 1000 2>trace
    [[ $(grep -c '^telecl: kernel_launch ' trace) == 1000 ]]
    trips=$(sed -n 's/^telecl: \([0-9]*\) round trips$/\1/p' trace)
    ((trips >= 2 && trips <= 4)) || fail "$trips round trips"
}

test_builds_go_through_the_global_cache() {
    start_server
    icd_job
    icd_job
    call GET /v1/cache
    expect 200 '.count == 1 and .misses == 1 and .hits == 1'
}

run_tests "$@"
