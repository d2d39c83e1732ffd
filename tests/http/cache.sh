#!/usr/bin/env bash
# The global kernel cache.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

numbered() {
    echo "kernel void k(global int *p) { *p = $1; }"
}

# builds N CACHED: in a new session, so that only the global cache can know the source.
builds() {
    open_session
    call POST "$S/batch" "$(jq -nc --arg source "$(numbered "$1")" '{steps: [{op: "program", as: "p", source: $source},
        {op: "launch", program: "p", global: 1, args: [{length: 1, out: true}]}]}')"
    expect 200 ".results[0].cached == $2 and .results[1].outputs.p == [$1]"
    call DELETE "$S"
}

is_cached() {
    call POST /v1/cache/lookup "$(with_source "$(numbered "$1")" "${3:-}")"
    expect 200 ".cached == $2"
}

test_the_cache_is_shared_by_sessions_and_kept_across_restarts() {
    start_server
    is_cached 1 false
    builds 1 false
    is_cached 1 true
    is_cached 1 false '{options: "-D OTHER"}'
    builds 1 true
    stop_server
    start_server
    builds 1 true
    call GET /v1/cache
    expect 200 '.count == 1 and .hits == 1 and .misses == 0 and .size == .entries[0].size and .entries[0].hits == 1'
}

test_clearing_the_cache_reaches_the_workers() {
    start_server
    run_saxpy
    call DELETE /v1/cache
    expect 204
    call GET /v1/cache
    expect 200 '.count == 0 and .size == 0 and .entries == []'
    run_saxpy
    expect 200 '.cached == false'
}

test_the_least_recently_used_entry_is_evicted() {
    start_server
    builds 1 false
    call GET /v1/cache
    limit=$(answer '.size * 2.5 | floor')
    stop_server
    start_server --cache-size "$limit"
    builds 2 false
    builds 1 true
    builds 3 false
    is_cached 1 true
    is_cached 2 false
    (($(cat state/cache/* | wc -c) <= limit))
}

test_a_damaged_entry_is_rebuilt() {
    start_server
    builds 1 false
    builds 2 false
    stop_server
    entries=(state/cache/*)
    truncate -s -100 "${entries[0]}"
    printf 'damage' | dd of="${entries[1]}" bs=1 seek=2000 conv=notrunc status=none
    start_server
    builds 1 false
    builds 2 false
    builds 2 true
}

test_a_failed_build_is_compiled_again_and_never_cached() {
    start_server
    for _ in 1 2; do
        run "$(numbered nonsense)" '{global: 1}'
        expect 422 '.log | contains("nonsense")'
    done
    call GET /v1/cache
    expect 200 '.count == 0'
}

test_another_device_misses() {
    POCL_DEVICES="pthread basic" start_server
    builds 1 false
    is_cached 1 true '{device: 0}'
    is_cached 1 false '{device: 1}'
}

test_eight_sessions_building_at_once_share_each_compile() {
    start_server
    jobs=()
    for i in 1 2 3 4 5 6 7 8; do
        for n in 1 2; do
            request POST /v1/run -d "$(with_source "$(numbered "$n")" '{global: 1, args: [{length: 1, out: true}]}')" >"job.$n.$i" &
            jobs+=($!)
        done
    done
    wait "${jobs[@]}"
    for n in 1 2; do
        [[ $(jq -sc '[(map(.outputs.p[0]) | unique), (map(select(.cached == false)) | length)]' job."$n".*) == "[[$n],1]" ]] ||
            fail "$(cat job."$n".*)"
    done
}

run_tests "$@"
