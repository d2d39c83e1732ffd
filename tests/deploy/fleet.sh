#!/usr/bin/env bash
# Three daemons behind HAProxy, with the configuration that is shipped.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"
PATH=$PATH:/usr/sbin

# start_proxy [SED SCRIPT]: sets URL.
start_proxy() {
    sed "${1:-}" "$SOURCE/docker/fleet/haproxy.cfg" >haproxy.cfg
    TELECL_BIND=127.0.0.1:$(free_port) && export TELECL_BIND
    background haproxy -db -f haproxy.cfg >>"$WORK/log.proxy" 2>&1
    URL=https://$TELECL_BIND
    export TELECL_URL=$URL
    eventually status_is /readyz 200
}

# start_fleet [OPTION...]: sets NODES, their pids.
start_fleet() {
    local node
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=telecl \
        -addext subjectAltName=IP:127.0.0.1 -out tls.crt -keyout tls.crt.key 2>/dev/null
    for node in 0 1 2; do
        STATE=$WORK/state-$node start_server --node "telecl-$node" --token-file "$WORK/tokens.json" --spares 0 \
            --tls-cert tls.crt --tls-key tls.crt.key "$@"
        NODES[node]=$SERVER
        export "TELECL_NODE_$node=${URL#https://}"
    done
    export TELECL_CERT=$WORK/tls.crt TELECL_CA_FILE=$WORK/tls.crt TELECL_TOKEN=$TOKEN
    CURL_OPTIONS=(--cacert tls.crt)
    start_proxy
}

# Prints the nodes that get the next three sessions.
next_nodes() {
    for _ in 1 2 3; do
        open_session
        request DELETE "$S"
        echo "${S##*/}"
    done | cut -d. -f1 | sort -u | xargs
}

next_nodes_are() {
    [[ $(next_nodes) == "$1" ]]
}

has_streams() {
    is_true "/nodes/telecl-$1/v1/sessions" "[.sessions[].streams] | add == $2"
}

# Sets SESSIONS, a path for each node, in which the buffer m1 holds the node's number.
open_one_on_each() {
    local node
    for node in 0 1 2; do
        S=/v1/sessions/$(create "/nodes/telecl-$node/v1/sessions" '')
        SESSIONS[node]=$S
        BUFFERS[node]=$(buffer "{\"type\": \"int\", \"data\": [$node]}")
    done
}

session_works() {
    S=${SESSIONS[$1]} holds "${BUFFERS[$1]}" "[$1]"
}

test_sessions_spread_and_stay_on_their_nodes() {
    start_fleet
    next_nodes_are 'telecl-0 telecl-1 telecl-2'
    open_one_on_each
    for node in 0 1 2 2 1 1; do
        session_works "$node"
    done
    "$BUILD/client/examples/saxpy" >/dev/null
    icd_job >/dev/null
    exits 0 'right result' doctor
}

test_new_sessions_go_to_the_least_loaded_node_that_has_room() {
    start_fleet --max-sessions 2
    for node in 0 2; do
        TELECL_URL=$URL/nodes/telecl-$node background "$BUILD/tests/library/steady" >/dev/null
        eventually has_streams "$node" 1
    done
    next_nodes_are telecl-1
    open_session
    open_session
    eventually next_nodes_are 'telecl-0 telecl-2'
    call GET "$S"
    expect 200
}

test_nodes_share_their_tokens() {
    local lab node
    start_fleet
    lab=$(new_token lab)
    for node in 0 1 2; do
        TOKEN=$lab status_is "/nodes/telecl-$node/v1/devices" 200
    done
    call DELETE /v1/tokens/lab
    for node in 0 1 2; do
        TOKEN=$lab eventually status_is "/nodes/telecl-$node/v1/devices" 401
    done
}

test_a_draining_node_keeps_its_sessions_and_gets_no_more() {
    start_fleet --drain-timeout 60
    open_one_on_each
    S=${SESSIONS[1]} start_spinning
    kill "${NODES[1]}"
    eventually next_nodes_are 'telecl-0 telecl-2'
    call GET "${SESSIONS[1]}/events/$EVENT"
    expect 200 '.status == "running"'
    call DELETE "${SESSIONS[1]}"
    wait "${NODES[1]}"
    session_works 0
    session_works 2
}

test_only_a_killed_nodes_sessions_fail() {
    local node
    start_fleet
    open_one_on_each
    for node in 0 1 2; do
        background "$BUILD/tests/library/steady" >/dev/null 2>&1
        eventually is_streaming $((node + 1))
    done
    has_streams 0 1
    has_streams 1 1
    kill -KILL "${NODES[0]}"
    call GET "${SESSIONS[0]}"
    refused 503 TELECL_UNAVAILABLE
    session_works 1
    session_works 2
    next_nodes_are 'telecl-1 telecl-2'
    has_streams 1 1
    has_streams 2 1
    "$BUILD/client/examples/saxpy" >/dev/null
}

is_streaming() {
    local node
    for node in 0 1 2; do
        request GET "/nodes/telecl-$node/v1/sessions"
    done | jq -se "[.[].sessions[].streams] | add == $1"
}

test_hanging_up_stops_a_job_behind_the_proxy() {
    start_fleet
    background curl -s --noproxy '*' --cacert tls.crt -H "Authorization: Bearer $TOKEN" "$URL/nodes/telecl-2/v1/run" \
        -d "$(with_source "$SPIN" '{global: 1, args: [{length: 1}]}')"
    eventually has_metric 'telecl_launches_total 1'
    has_metric 'telecl_sessions{device="0",token="admin"} 1'
    kill "$PID"
    eventually has_no_job
}

has_no_job() {
    ! has_metric 'telecl_sessions{device="0",token="admin"} 1'
}

has_metric() {
    [[ $(request GET /nodes/telecl-2/metrics) == *$'\n'"$1"$'\n'* ]]
}

test_doctor_finds_a_proxy_that_drops_the_upgrade() {
    start_fleet
    start_proxy 's/^    default_backend/    http-request del-header Upgrade\n&/'
    exits 2 'failed   stream*Upgrade and Connection headers' doctor
}

run_tests "$@"
