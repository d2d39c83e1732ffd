#!/usr/bin/env bash
# A server and its clients in two network namespaces, with the link between them cut and restored. It needs root, and
# over a minute, since a silent link counts as lost only after 40 seconds.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/support/http.sh"

# The test itself runs in the clients' namespace.
if [[ ${1:-} != inside ]]; then
    "$SOURCE/scripts/packages" network
    make -s -C "$BUILD" all tests/library/steady tests/icd/job >/dev/null || exit
    exec unshare --net "$0" inside
fi

has_own_network() {
    [[ $(readlink "/proc/$1/ns/net") != "$(readlink /proc/self/ns/net)" ]]
}

# Sets FAR, a command prefix for the server's namespace, and starts the server there with no option about TLS.
start_far_server() {
    background unshare --net sleep 600
    eventually has_own_network "$PID"
    FAR=(nsenter --net --target "$PID")
    ip link add near type veth peer name far netns "$PID"
    ip address add 192.0.2.1/24 dev near
    ip link set near up
    "${FAR[@]}" ip -batch - <<<$'link set lo up\naddress add 192.0.2.2/24 dev far\nlink set far up'
    LAUNCHER=("${FAR[@]}")
    start_server --listen 192.0.2.2:7841
    [[ $URL == https://* ]]
    URL=$(cat state/connection)
    export TELECL_URL=$URL TELECL_TOKEN=$TOKEN
}

# Packets vanish, and neither side is told.
cut_link() {
    "${FAR[@]}" ip link set far down
}

restore_link() {
    "${FAR[@]}" ip link set far up
}

sessions_are() {
    [[ $("${FAR[@]}" curl -sk --noproxy '*' -H "Authorization: Bearer $TOKEN" https://192.0.2.2:7841/v1/sessions |
        jq -c '.sessions | map(.streams) | sort') == "$1" ]]
}

has_counted_past() {
    (($(grep -c counting library.out) > $1))
}

test_clients_work_across_a_link_that_is_cut_and_restored() {
    start_far_server
    background "$BUILD/tests/library/steady" >library.out 2>&1
    library=$PID
    background icd_job 10 0 >icd.out 2>&1
    icd=$PID
    eventually has_counted_past 0
    eventually grep -q right icd.out

    cut_link
    sleep 3
    counted=$(grep -c counting library.out)
    restore_link
    eventually has_counted_past "$counted"
    ! grep -e lost -e failed library.out icd.out || fail "a short cut was noticed"
    sessions_are '[1,1]'

    # The driver's session has no lease, so it goes with its link. The library's stays.
    cut_link
    sleep 35
    eventually grep -q lost library.out
    eventually grep -q 'no event is left open' icd.out
    wait "$icd" || [[ $? == 3 ]]
    eventually sessions_are '[0]'
    counted=$(grep -c counting library.out)
    restore_link
    eventually has_counted_past "$counted"
    grep -q attached library.out
    icd_job
    touch enough
    wait "$library"
    eventually sessions_are '[]'
}

run_tests
