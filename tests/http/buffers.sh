#!/usr/bin/env bash
# Buffers over HTTP.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

JSON=(-H 'Content-Type: application/json')

test_buffers_are_made_by_size_by_length_or_from_data() {
    start_server
    open_session
    call POST "$S/buffers" '{"size": 6}'
    expect 201 '.size == 6 and .length == 6 and .type == null and .offset == 0 and .parent == null
        and .access == "both" and .host_access == "both" and .placement == "device"'
    holds "$(answer .id)" '"AAAAAAAA"'
    call POST "$S/buffers" '{"type": "short3", "length": 2, "access": "read", "host_access": "read", "placement": "host"}'
    expect 201 '.size == 16 and .length == 2 and .type == "short3" and .access == "read" and .host_access == "read" and .placement == "host"'
    holds "$(answer .id)" '[[0, 0, 0], [0, 0, 0]]'
    holds "$(buffer '{"type": "int", "data": [[1, 2], [3, 4]]}')" '[1, 2, 3, 4]'
    holds "$(buffer '{"type": "ushort", "data": "AQACAA=="}')" '[1, 2]'
    call GET "$S/buffers"
    expect 200 '[.buffers[].size] == [6, 16, 16, 4]'
}

test_every_element_type_keeps_its_extremes() {
    start_server
    open_session
    while read -r type values; do
        for width in 1 2 3 4 8 16; do
            list=$(jq -c "[.[] as \$v | if $width == 1 then \$v else [range($width) | \$v] end]" <<<"$values")
            ((width == 1)) && name=$type || name=$type$width
            holds "$(buffer "{\"type\": \"$name\", \"data\": $list}")" "$list"
        done
    done <<'TYPES'
char [-128, 127]
uchar [0, 255]
short [-32768, 32767]
ushort [0, 65535]
int [-2147483648, 2147483647]
uint [0, 4294967295]
long ["-9223372036854775808", "9223372036854775807", 9007199254740992, "9007199254740993"]
ulong [0, "18446744073709551615"]
half [0.1, -2.5, "NaN", "Infinity"]
float [0.1, 3.4028235e38, 1.1754944e-38, 16777216, "NaN", "-Infinity"]
double [0.1, 0.30000000000000004, 1.7976931348623157e308, 1e-300, "NaN"]
TYPES
}

test_new_buffers_read_as_zeros_after_others_were_freed() {
    start_server
    open_session
    for size in 100 70001 3000001; do
        id=$(buffer "{\"size\": $size}")
        call POST "$S/buffers/$id/fill" '{"value": 255}'
        expect 200
        call DELETE "$S/buffers/$id"
        expect 204
        request GET "$S/buffers/$(buffer "{\"size\": $size}")/data" | cmp - <(head -c "$size" /dev/zero)
    done
}

test_json_is_written_and_read_at_an_offset() {
    start_server
    open_session
    id=$(buffer '{"type": "int", "length": 4}')
    call PUT "$S/buffers/$id/data?offset=4" '[5, 6]' "${JSON[@]}"
    expect 204
    call PUT "$S/buffers/$id/data" '{"offset": 12, "data": "BwAAAA=="}' "${JSON[@]}"
    expect 204
    holds "$id" '[0, 5, 6, 7]'
    call GET "$S/buffers/$id/data?offset=8&size=4&type=uchar" "" -H 'Accept: application/json'
    expect 200 '. == {type: "uchar", data: [6, 0, 0, 0]}'
    call GET "$S/buffers/$id/data?offset=12&encoding=base64"
    expect 200 '.data == "BwAAAA=="'
    call GET "$S/buffers/$id/data?offset=16&encoding=numbers"
    expect 200 '.data == []'
}

peak_kib() {
    awk '/^VmHWM/ { print $2 }' "/proc/$SERVER/status"
}

test_raw_bytes_are_streamed_both_ways() {
    start_server
    open_session
    head -c 100000003 /dev/urandom >sent
    id=$(buffer '{"size": 100000010}')
    before=$(peak_kib)
    request PUT "$S/buffers/$id/data?offset=7" --fail -T sent
    request GET "$S/buffers/$id/data?offset=7" | cmp - sent
    request PUT "$S/buffers/$id/data?offset=1" --fail -T - <sent
    request GET "$S/buffers/$id/data?offset=1&size=100000003" | cmp - sent
    (($(peak_kib) - before < 40000)) || fail "the daemon grew from $before to $(peak_kib) KiB"
    call GET "$S"
    expect 200 '.memory == 100000010'
}

test_a_raw_body_that_does_not_fit_changes_nothing() {
    start_server
    open_session
    head -c 5000001 /dev/urandom >sent
    id=$(buffer '{"size": 5000000}')
    call PUT "$S/buffers/$id/data" "" -T sent
    refused 400 CL_INVALID_VALUE 5000001 5000000
    call PUT "$S/buffers/$id/data" "" -T - <sent
    refused 400 CL_INVALID_VALUE body 5000000
    request GET "$S/buffers/$id/data" | cmp - <(head -c 5000000 /dev/zero)
    call GET "$S"
    expect 200 '.memory == 5000000'
}

test_json_without_its_content_type_is_not_taken_for_raw_numbers() {
    start_server
    open_session
    id=$(buffer '{"type": "float", "length": 4}')
    call PUT "$S/buffers/$id/data" '[1, 2]'
    refused 400 TELECL_BAD_REQUEST Content-Type
    holds "$id" '[0, 0, 0, 0]'
}

test_a_sub_buffer_shares_its_parents_bytes_and_outlives_it() {
    start_server
    open_session
    parent=$(buffer '{"type": "long", "length": 20, "access": "read"}')
    call POST "$S/buffers" "{\"parent\": \"$parent\", \"offset\": 128, \"length\": 2}"
    expect 201 ".parent == \"$parent\" and .offset == 128 and .size == 16 and .type == \"long\" and .access == \"read\""
    part=$(answer .id)
    call POST "$S/buffers/$part/fill" '{"value": -3}'
    expect 200
    holds "$parent" '[range(16) | 0] + [-3, -3, 0, 0]'
    call POST "$S/buffers" "{\"parent\": \"$parent\", \"offset\": 8}"
    refused 400 CL_MISALIGNED_SUB_BUFFER_OFFSET offset 8
    call POST "$S/buffers" "{\"parent\": \"$parent\", \"access\": \"both\"}"
    refused 400 CL_INVALID_VALUE access
    call DELETE "$S/buffers/$parent"
    holds "$part" '[-3, -3]'
}

test_fills_and_copies_touch_only_their_ranges() {
    start_server
    open_session
    a=$(buffer '{"type": "uchar", "data": [1, 2, 3, 4, 5, 6]}')
    b=$(buffer '{"type": "uchar", "length": 6}')
    call POST "$S/buffers/$b/fill" '{"type": "uchar2", "value": [8, 9], "offset": 2, "size": 2}'
    holds "$b" '[0, 0, 8, 9, 0, 0]'
    call POST "$S/copies" "{\"source\": \"$a\", \"target\": \"$b\", \"ranges\": [{\"size\": 1}, {\"source_offset\": 4, \"target_offset\": 4}]}"
    expect 200
    holds "$b" '[1, 0, 8, 9, 5, 6]'
    call POST "$S/copies" "{\"source\": \"$a\", \"target\": \"$b\", \"ranges\": [{\"size\": 3}, {\"target_offset\": 1}]}"
    refused 400 CL_INVALID_VALUE 'ranges[1]' 'target_offset 1'
    call POST "$S/copies" "{\"source\": \"$b\", \"target\": \"$b\", \"target_offset\": 1, \"size\": 2}"
    refused 400 CL_MEM_COPY_OVERLAP
    holds "$b" '[1, 0, 8, 9, 5, 6]'
    call POST "$S/copies" "{\"source\": \"$a\", \"target\": \"$b\"}"
    holds "$b" '[1, 2, 3, 4, 5, 6]'
}

test_host_access_is_enforced() {
    start_server
    open_session
    id=$(buffer '{"type": "int", "data": [1], "host_access": "read"}')
    call PUT "$S/buffers/$id/data" '[2]' "${JSON[@]}"
    refused 400 CL_INVALID_OPERATION host_access
    holds "$id" '[1]'
    call GET "$S/buffers/$(buffer '{"size": 3000000, "host_access": "none"}')/data"
    refused 400 CL_INVALID_OPERATION host_access
}

run_tests "$@"
