#!/usr/bin/env bash
# Named tokens and their limits.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

test_tokens_are_made_listed_and_stored_hashed() {
    start_server
    secret=$(new_token ada '{memory: "1M", sessions: 2, kernel_timeout: 1.5, devices: ["0"]}')
    [[ $(answer .connection) == "http://$secret@${URL#http://}" ]]
    call POST /v1/tokens '{"name": "ada"}'
    refused 409 TELECL_CONFLICT ada
    call POST /v1/tokens '{"name": "../x"}'
    refused 400 TELECL_BAD_REQUEST name
    stop_server
    start_server
    call GET /v1/tokens
    expect 200 '.tokens | map(del(.created)) == [{name: "ada", memory: 1048576, sessions: 2, kernel_timeout: 1.5, devices: ["0"]}]'
    TOKEN=$secret run_saxpy
    ! grep -rqF -e "$secret" -e "$TOKEN" state log.* || fail "a token is stored or logged"
    for route in "GET /v1/tokens" "DELETE /v1/tokens/ada" "DELETE /v1/cache"; do
        TOKEN=$secret call "${route% *}" "${route#* }"
        refused 403 TELECL_FORBIDDEN admin
    done
}

test_a_token_file_of_version_1_opens() {
    cat >tokens.json <<FILE
{"version": 1, "tokens": [{"name": "old", "created": 1790000000, "memory": 4096, "sessions": 3, "kernel_timeout": 9.0,
 "devices": ["0"], "sha256": "$(printf old-secret | sha256sum | cut -c 1-64)"}]}
FILE
    start_server --token-file tokens.json
    TOKEN=old-secret run_saxpy
    call GET /v1/tokens
    expect 200 '.tokens == [{name: "old", created: 1790000000, memory: 4096, sessions: 3, kernel_timeout: 9, devices: ["0"]}]'
}

test_a_token_sees_only_its_own_sessions() {
    start_server
    one=$(new_token one) other=$(new_token other)
    TOKEN=$one open_session
    TOKEN=$other call GET /v1/sessions
    expect 200 '.sessions == []'
    for route in "GET $S" "GET $S/buffers" "GET $S/stream" "DELETE $S"; do
        TOKEN=$other call "${route% *}" "${route#* }"
        refused 404 TELECL_NOT_FOUND
    done
    call GET /v1/sessions
    expect 200 '.sessions | map(.token) == ["one"]'
}

test_revoking_a_token_ends_its_sessions() {
    start_server --spares 0
    secret=$(new_token ada)
    TOKEN=$secret open_session
    TOKEN=$secret start_spinning
    pid=$(busy_worker)
    call DELETE /v1/tokens/ada
    expect 204
    eventually is_gone "$pid"
    TOKEN=$secret call GET /v1/devices
    refused 401 TELECL_UNAUTHORIZED revoked
    call GET "$S"
    refused 410 TELECL_SESSION_ENDED revoked
}

test_each_limit_of_a_token_holds() {
    POCL_DEVICES="pthread pthread" start_server
    TOKEN=$(new_token ada '{memory: "1M", sessions: 1, kernel_timeout: 0.5, devices: ["1"]}')
    call GET /v1/devices
    expect 200 '.devices | map(.id) == ["1"]'
    call POST /v1/sessions '{"device": "0"}'
    refused 404 CL_DEVICE_NOT_FOUND
    open_session
    call POST /v1/sessions
    refused 429 TELECL_BUSY "1 sessions"
    buffer '{"size": 1000000}' >/dev/null
    call POST "$S/buffers" '{"size": 100000}'
    expect 413 '.code == "CL_MEM_OBJECT_ALLOCATION_FAILURE"'
    call POST "$S/launches" "{\"program\": \"$(program "$SPIN")\", \"global\": 1, \"args\": [{\"length\": 1}]}"
    refused 422 TELECL_KERNEL_TIMEOUT "0.5 seconds"
}

test_a_kill_at_any_moment_leaves_the_tokens_and_the_cache_whole() {
    churn() {
        # shellcheck disable=SC2317 # It is run through background.
        for ((i = 0; ; i++)); do
            request POST /v1/tokens -f -d "{\"name\": \"t$1-$i\"}" >>made
            request POST /v1/run -f -o /dev/null -d "$(with_source "kernel void k(int n) {} // $1 $i" '{global: 1, args: [1]}')"
        done
    }
    for delay in 0.05 0.3 0.7 0.9; do
        start_server
        background churn "$delay" 2>/dev/null
        sleep "$delay"
        kill -KILL "$SERVER"
        wait "$SERVER" "$PID" || true
    done
    start_server
    for secret in $(jq -r .token made); do
        TOKEN=$secret status_is /v1/devices 200
    done
    [[ -s made ]]
    for entry in state/cache/*; do
        [[ ! -e $entry || $(head -c 64 "$entry") == $({ printf %s "${entry##*/}"; tail -c +65 "$entry"; } | sha256sum | cut -c 1-64) ]]
    done
}

run_tests "$@"
