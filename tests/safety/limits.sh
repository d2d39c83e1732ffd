#!/usr/bin/env bash
# The limits of the server, and what happens when things fail.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

test_a_kernel_is_stopped_at_its_deadline() {
    start_server --kernel-timeout 0.5
    run "$SPIN" '{global: 1, args: [{length: 1}]}'
    refused 422 TELECL_KERNEL_TIMEOUT "0.5 seconds"
    run_saxpy
}

test_a_build_is_stopped_at_its_deadline() {
    start_server --build-timeout 3
    open_session
    call POST "$S/programs" "$(with_source "$(for i in {1..40}; do echo "#define M$i M$((i + 1)) + M$((i + 1))"; done)
#if M1
#endif")"
    refused 422 TELECL_BUILD_TIMEOUT "3 seconds"
    buffer '{"size": 4}' >/dev/null
}

test_deleting_a_session_or_hanging_up_stops_its_kernel() {
    start_server --spares 0
    open_session
    start_spinning
    pid=$(busy_worker)
    call DELETE "$S"
    eventually is_gone "$pid"
    run_saxpy
    request POST /v1/run --max-time 2 -d "$(with_source "$SPIN" '{global: 1, args: [{length: 1}]}')" 2>/dev/null && fail "it ended"
    eventually is_quiet
}

is_quiet() {
    ! running_worker
}

test_memory_and_sessions_are_limited() {
    start_server --session-memory 1M --max-sessions 1
    open_session
    id=$(buffer '{"size": 1048576}')
    call POST "$S/buffers" '{"size": 1}'
    refused 413 CL_MEM_OBJECT_ALLOCATION_FAILURE 1048576
    call DELETE "$S/buffers/$id"
    buffer '{"size": 1048576}' >/dev/null
    run "$SAXPY" '{global: 1}'
    refused 429 TELECL_BUSY "1 sessions"
    grep -qi '^retry-after: 1' headers
}

test_printf_output_is_whole_up_to_its_bound() {
    start_server
    for _ in 1 2 3; do
        run 'kernel void k(void) { printf("%0999d\n", 0); }' '{global: 16000, local: 1}'
        expect 200 '.printf | length == 16000000'
    done
    run 'kernel void k(int n) { for (int i = 0; i < n; i++) printf("%01000d\n", i); }' '{global: 2000, local: 1, args: [10]}'
    expect 200 '.printf | length <= 16777216 and endswith("dropped]\n")'
}

# crowd COUNT [BYTES]: opens connections that send these bytes and no more.
crowd() {
    local fd i
    for ((i = 0; i < $1; i++)); do
        exec {fd}<>"/dev/tcp/127.0.0.1/${URL##*:}"
        printf '%b' "${2:-}" >&"$fd"
    done
}

test_silent_and_slow_connections_cannot_use_up_the_server() {
    trap '' PIPE
    start_server --max-connections 40
    secret=$(new_token slow)
    background icd_job 1 0 >out 2>&1
    eventually grep -q right out
    crowd 200
    crowd 200 'POST /v1/run HTTP/1.1\r\nHost: x\r\nX-Slow: '
    crowd 200 'POST /v1/run HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\n{'
    crowd 200 "POST /v1/run HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer $secret\r\nContent-Length: 1000\r\n\r\n{"
    run_saxpy
    [[ $(cat out) != *failed* ]] || fail "a stream was cut: $(cat out)"
}

test_a_silent_connection_is_closed() {
    start_server --request-timeout 1
    exec 7<>"/dev/tcp/127.0.0.1/${URL##*:}"
    timeout 30 cat <&7
}

test_sigterm_lets_running_work_finish() {
    start_server --drain-timeout 60
    open_session
    flag=$(buffer '{"type": "int", "length": 1}')
    background request POST "$S/launches" -f -o launched \
        -d "{\"program\": \"$(program "$SPIN")\", \"global\": 1, \"args\": [{\"buffer\": \"$flag\"}]}"
    eventually is_true "$S" '.launches == 1'
    kill "$SERVER"
    eventually status_is /readyz 503
    call POST /v1/sessions
    refused 503 TELECL_UNAVAILABLE stopping
    call POST "$S/buffers/$flag/fill" '{"value": 1, "queue": 1}' || true
    wait "$PID"
    [[ $(jq '.timing.duration_ns > 0' launched) == true ]]
    wait "$SERVER"
    SERVER=
}

test_sigterm_ends_endless_work_after_the_grace_period() {
    start_server --drain-timeout 0.3
    open_session
    start_spinning
    pid=$(busy_worker)
    stop_server
    is_gone "$pid"
}

test_readyz_follows_the_driver() {
    mkdir drivers
    echo libpocl.so.2 >drivers/pocl.icd
    OCL_ICD_VENDORS=$WORK/drivers/ start_server --probe-interval 0.2
    status_is /readyz 200
    echo libgone.so >drivers/pocl.icd
    eventually status_is /readyz 503
    grep -q device_failed "$LOG"
    echo libpocl.so.2 >drivers/pocl.icd
    eventually status_is /readyz 200
}

test_another_version_of_the_driver_misses_the_cache() {
    start_server
    run_saxpy
    call GET /v1/devices
    version=$(answer '.devices[0].driver_version')
    stop_server
    library=$(realpath "$(PATH=$PATH:/sbin ldconfig -p | awk '$1 == "libpocl.so.2" { print $NF; exit }')")
    mkdir -p drivers usr/lib/arch
    ln -s /usr/share usr/share
    ln -s "${library%/*}/pocl" usr/lib/arch/pocl
    LC_ALL=C sed "s/$version/9${version:1}/g" "$library" >usr/lib/arch/libpocl.so.2
    echo "$WORK/usr/lib/arch/libpocl.so.2" >drivers/pocl.icd
    OCL_ICD_VENDORS=$WORK/drivers/ start_server
    is_true /v1/devices ".devices[0].driver_version == \"9${version:1}\""
    run_saxpy
    expect 200 '.cached == false'
}

test_a_full_disk_fails_no_job_and_leaves_no_entry() {
    unshare --mount true 2>/dev/null || skip "it cannot mount a small disk"
    mkdir -p state/cache
    LAUNCHER=(unshare --mount sh -c 'mount -t tmpfs -o size=4k full state/cache && exec "$@"' sh)
    start_server
    run_saxpy
    grep -q cache_write_failed "$LOG"
    [[ -z $(ls "/proc/$SERVER/root$WORK/state/cache") ]]
    icd_job
}

run_tests "$@"
