#!/usr/bin/env bash
# Sessions, and the daemon around them.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

test_a_session_picks_its_device_by_id_by_type_or_by_default() {
    POCL_DEVICES="pthread basic" start_server
    call GET /v1/devices
    expect 200 '[.devices[].id] == ["0", "1"]'
    for choice in '"1"=1' 1=1 '"cpu"=0' '"CPU"=0' null=0; do
        call POST /v1/sessions "{\"device\": ${choice%=*}}"
        expect 201 ".device == \"${choice#*=}\""
    done
    run "$SAXPY" '{device: 1, global: 1, args: [2, [3], {data: [1], out: true}]}'
    expect 200 '.outputs.y == [7]'
    for choice in '"gpu"' '"7"' -1 '[0]'; do
        call POST /v1/sessions "{\"device\": $choice}"
        refused 404 CL_DEVICE_NOT_FOUND device "$choice"
    done
}

test_sessions_are_listed_inspected_and_kept_apart() {
    start_server
    open_session
    first=$S
    id=$(buffer '{"size": 1000}')
    open_session
    call GET "$S/buffers/$id"
    refused 404 CL_INVALID_MEM_OBJECT "$id"
    call GET "$first"
    expect 200 '.memory == 1000 and .token == "admin" and .streams == 0'
    call GET /v1/sessions
    expect 200 "[.sessions[].id] == [\"${first##*/}\", \"${S##*/}\"]"
}

no_sessions() {
    is_true /v1/sessions '.sessions == []'
}

test_an_idle_session_expires_and_says_so() {
    start_server --idle-timeout 0.5
    open_session
    eventually no_sessions
    call POST "$S/buffers" '{"size": 4}'
    refused 410 TELECL_SESSION_EXPIRED expired "0.5 seconds"
}

test_a_killed_worker_ends_its_session_with_a_cause() {
    start_server --spares 0
    open_session
    for worker in $(workers); do
        kill -KILL "$worker" 2>/dev/null || true
    done
    eventually no_sessions
    call GET "$S"
    refused 410 TELECL_SESSION_ENDED killed
    run_saxpy
}

test_an_open_session_does_not_hold_up_a_job() {
    start_server
    open_session
    run_saxpy
}

test_a_daemon_makes_an_admin_token_that_its_users_clients_find() {
    TOKEN='' start_server
    TOKEN=$(cat state/admin-token)
    [[ $(stat -c %a state/admin-token) == 600 ]]
    call GET /v1/cache
    expect 200
    TELECL_URL=$URL "$BUILD/client/examples/saxpy"
    stop_server
    TOKEN='' start_server
    call GET /v1/cache
    expect 200
}

test_options_come_from_the_environment_and_flags_win() {
    TELECLD_CACHE_SIZE=$'1.5M\r' TELECLD_NODE=ignored start_server --node gpu-1
    call GET /v1/cache
    expect 200 '.limit == 1572864'
    open_session
    [[ $S == /v1/sessions/gpu-1.* ]]
}

# refuses_to_start WORDS OPTION...
refuses_to_start() {
    if "$BUILD/telecld" --listen 127.0.0.1:0 --state-dir other "${@:2}" >output 2>&1; then
        fail "it started with ${*:2}"
    fi
    grep -q -e "$1" output || fail "\"$1\" is not in: $(cat output)"
}

test_a_daemon_that_cannot_start_says_why() {
    start_server
    refuses_to_start '--cache-size takes a size.*"lots"' --cache-size lots
    refuses_to_start '--idle-timeout takes.*"-1"' --idle-timeout -1
    refuses_to_start '--listen takes HOST:PORT' --listen 7841
    refuses_to_start 'Address already in use' --listen "${URL#http://}"
    refuses_to_start 'another telecld' --state-dir state
    mkdir no-drivers
    OCL_ICD_FILENAMES='' OCL_ICD_VENDORS=$PWD/no-drivers refuses_to_start 'no device'
}

test_the_examples_give_right_results() {
    start_server
    for example in saxpy matmul reduce; do
        TELECL_URL=$URL TELECL_TOKEN=$TOKEN "$BUILD/client/examples/$example"
        if TELECL_URL=$URL TELECL_TOKEN=wrong "$BUILD/client/examples/$example" 2>errors; then
            fail "$example succeeded without a token"
        fi
        grep -q 'refused the token' errors
    done
}

run_tests "$@"
