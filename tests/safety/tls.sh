#!/usr/bin/env bash
# TLS, pins and connection strings.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

library_job() {
    TELECL_URL=$1 XDG_STATE_HOME=$WORK/nothing "$BUILD/client/examples/saxpy"
}

# untrusted CONNECTION-STRING
untrusted() {
    library_job "$1" >out 2>&1 && fail "$1 was trusted"
    grep -q 'cannot trust' out || fail "$(cat out)"
}

test_a_connection_string_is_all_that_a_client_needs() {
    TOKEN='' start_server --tls
    connection=$(cat state/connection)
    [[ $connection == https://*@127.0.0.1:*'#pin='* && $(stat -c %a state/key.pem state/connection) == $'600\n600' ]]
    library_job "$connection"
    URL=$connection TOKEN='' XDG_STATE_HOME=$WORK/nothing icd_job 100 5
    untrusted "${connection%#*}"
    untrusted "${connection%#*}#pin=$(printf 'A%.0s' {1..43})"
    # The user's own clients need not even that.
    TELECL_URL=${URL#https://} "$BUILD/client/examples/saxpy"
    stop_server
    start_server --tls
    [[ $(cat state/connection) == *"#${connection#*#}" ]] || fail "the key changed"
}

test_curl_pins_the_key_or_trusts_the_certificate() {
    start_server --tls
    call GET /healthz 2>/dev/null && fail "curl trusted a stranger"
    CURL_OPTIONS=(--cacert state/certificate.pem)
    run_saxpy
    read -ra CURL_OPTIONS < <(sed -n 's/.*curl_option="\(.*\)"/-k \1/p' "$LOG")
    run_saxpy
    secret=$(new_token ada)
    library_job "$(answer .connection)"
    TOKEN=$secret open_session
    head -c 5000000 /dev/urandom >bytes
    id=$(buffer '{"size": 5000000}')
    request PUT "$S/buffers/$id/data" -f -T bytes
    request GET "$S/buffers/$id/data" -f | cmp - bytes
}

test_old_versions_of_tls_are_refused() {
    start_server --tls
    speaks() {
        openssl s_client -connect "${URL#https://}" "$1" -cipher 'ALL:@SECLEVEL=0' </dev/null >/dev/null 2>&1
    }
    speaks -tls1_3
    speaks -tls1_2
    ! speaks -tls1_1 || fail "TLS 1.1 was accepted"
}

test_the_administrators_certificate_is_verified() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
    start_server --tls-cert certificate.pem --tls-key key.pem
    untrusted "$URL"
    TELECL_TOKEN=$TOKEN TELECL_CA_FILE=certificate.pem library_job "$URL"
    "$BUILD/telecld" --listen 127.0.0.1:0 --state-dir other --tls-cert certificate.pem >out 2>&1 && fail "it started"
    grep -q 'no PEM certificate and its key' out
}

test_a_crash_and_a_hang_up_are_heard_through_the_relay() {
    start_server --tls
    CURL_OPTIONS=(--cacert state/certificate.pem)
    background icd_job 1 0 >out 2>&1
    eventually grep -q right out
    call GET /v1/sessions
    call DELETE "/v1/sessions/$(answer '.sessions[0].id')"
    wait "$PID" || grep -q 'was deleted' out
    icd_job
    eventually is_true /v1/sessions '.sessions == []'
}

run_tests "$@"
