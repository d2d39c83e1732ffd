#!/usr/bin/env bash
# Programs, launches, events and batches over HTTP.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

test_a_program_describes_its_kernels() {
    start_server
    open_session
    id=$(program '#warning careful
        typedef double real; typedef struct { int a; char b[5]; } pair;
        __attribute__((reqd_work_group_size(4, 2, 1)))
        kernel void k(global const real *x, constant uchar4 *c, local int *l, real r, pair p) {}
        kernel void other(void) {}')
    call GET "$S/programs/$id"
    expect 200 '(.log | contains("careful")) and ([.kernels[].name] | sort == ["k", "other"]) and (.kernels[] | select(.name == "k") |
        .required_work_group_size == [4, 2, 1] and (.attributes | contains("reqd_work_group_size")) and .max_work_group_size > 0
        and [.parameters[] | [.name, .type, .kind, .element, .address_space, .size]] == [
            ["x", "real*", "buffer", "double", "global", null], ["c", "uchar4*", "buffer", "uchar4", "constant", null],
            ["l", "int*", "local", "int", "local", null], ["r", "real", "value", "double", "private", 8],
            ["p", "pair", "value", null, "private", 12]] and .parameters[0].const)'
    (($(request GET "$S/programs/$id/binary" --fail | wc -c) > 1000))
    call GET "$S/programs"
    expect 200 "[.programs[].id] == [\"$id\"]"
    call DELETE "$S/programs/$id"
    expect 204
    call POST "$S/launches" "{\"program\": \"$id\", \"kernel\": \"other\", \"global\": 1}"
    refused 404 CL_INVALID_PROGRAM "$id"
}

test_options_and_nested_headers_reach_the_compiler() {
    start_server
    job='{options: "-D A=1 -I lib", headers: {"lib/b.h": "#include \"../c.h\"\n#define B 20", "c.h": "#define C 300"},
        global: 1, args: [{length: 1, out: true}]}'
    source=$'#include <b.h>\nkernel void k(global int *p) { *p = A + B + C; }'
    run "$source" "$job"
    expect 200 '.outputs.p == [321]'
    run "$source" "${job/300/400}"
    expect 200 '.outputs.p == [421] and .cached == false'
    run "$source" '{options: "--nonsense", global: 1}'
    refused 400 CL_INVALID_BUILD_OPTIONS options --nonsense
    run "$source" '{headers: {"../up.h": ""}, global: 1}'
    refused 400 CL_INVALID_VALUE headers ../up.h
}

test_source_builds_as_people_save_it() {
    start_server
    open_session
    printf '\xef\xbb\xbf// caf\xe9\r\n#define ONE \\\r\n 1\r\n#warning d\xe9j\xe0\r\nkernel void k(global int *p) { *p = ONE; } // end' >k.cl
    call POST "$S/programs" @k.cl -H 'Content-Type: text/plain'
    expect 201 '.kernels[0].name == "k" and (.log | contains("<source>:4:"))'
    printf '\xef\xbb\xbf{"source": "/* caf\xe9 */ kernel void k(global int *p) { *p = 1; }",\r\n"global": 1, "args": [{"length": 1, "out": true}]}\r\n' >job.json
    call POST /v1/run @job.json
    expect 200 '.outputs.p == [1]'
    iconv -f latin1 -t utf-16 k.cl >wide.cl
    call POST "$S/programs" @wide.cl -H 'Content-Type: text/plain'
    refused 400 CL_INVALID_VALUE source UTF-16
    call POST "$S/programs" @k.cl
    refused 400 TELECL_BAD_REQUEST text/plain
}

test_every_kind_of_argument_arrives_by_position_or_by_name() {
    start_server
    source='typedef float real; typedef struct { int a; short b; } pair;
        kernel void k(global real *out, real r, ulong u, int3 v, pair p, global int *none, local real *shared, global ulong *big)
        { shared[1] = r; out[0] = shared[1]; out[1] = v.x + 10 * v.y + 100 * v.z; out[2] = p.a + p.b; out[3] = !none; *big = u; }'
    run "$source" '{global: 1, args: [{length: 4, out: true}, 0.5, "18446744073709551615", [1, 2, 3], {bytes: "BQAAAAYAAAA="},
        null, {local: 8}, {length: 1, out: true}]}'
    expect 200 '.outputs == {out: [0.5, 321, 11, 1], big: ["18446744073709551615"]}'
    run "$source" '{global: 1, args: {big: [0], shared: {local: 8}, none: {size: 4}, p: {bytes: "BQAAAAYAAAA="}, v: 2, u: 1,
        r: "-Infinity", out: {length: 4, out: true}}}'
    expect 200 '.outputs == {out: ["-Infinity", 222, 11, 0]}'
}

test_grids_have_three_dimensions_a_local_size_and_an_offset() {
    start_server
    run 'kernel void k(global int4 *p) {
            size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
            p[(x - 5) + 2 * (z - 7)] = (int4)(x, y, z, get_local_size(0) * 10 + get_work_dim()); }' \
        '{global: [2, 1, 2], local: [2, 1, 1], offset: [5, 6, 7], args: [{length: 4, out: true}]}'
    expect 200 '.outputs.p == [[5, 6, 7, 23], [6, 6, 7, 23], [5, 6, 8, 23], [6, 6, 8, 23]]'
    run '__attribute__((reqd_work_group_size(3, 1, 1))) kernel void k(global int *p) { *p = get_local_size(0); }' \
        '{global: 6, args: [{length: 1, out: true}]}'
    expect 200 '.outputs.p == [3]'
}

launch() {
    call POST "$S/launches" "$(jq -nc "{program: \"$1\"} + $2")"
}

test_each_launch_gets_its_own_printf_output() {
    start_server
    open_session
    id=$(program 'kernel void say(int n) { printf("<%d>\n", n); }')
    launch "$id" '{global: 2, args: [1]}'
    expect 200 '.printf == "<1>\n<1>\n"'
    steps=$(jq -nc "[range(20) | {op: \"launch\", program: \"$id\", global: 1, args: [.], wait: false, queue: (. % 2)}]")
    call POST "$S/batch" "{\"steps\": $steps}"
    expect 200
    call POST "$S/finish"
    expect 204
    call GET "$S/events"
    expect 200 '[.events[].printf] == [range(20) | "<\(.)>\n"]'
    if grep -q '<1>' "$LOG"; then
        fail "the output reached the server's log"
    fi
}

test_events_are_polled_waited_for_and_depended_on() {
    start_server
    open_session
    flag=$(buffer '{"type": "int", "length": 1}')
    count=$(buffer '{"type": "int", "length": 1}')
    launch "$(program "$SPIN")" "{global: 1, args: [{buffer: \"$flag\"}], wait: false}"
    expect 202
    spinning=$(answer .event)
    call POST "$S/buffers/$count/fill" "{\"value\": 9, \"queue\": 1, \"after\": [\"$spinning\"], \"wait\": false}"
    expect 202
    filled=$(answer .event)
    call GET "$S/events/$filled?timeout=0.2"
    expect 200 '.status == "queued"'
    call GET "$S/buffers/$count/data?queue=2&encoding=numbers"
    expect 200 '.data == [0]'
    call POST "$S/buffers/$flag/fill" '{"value": 1, "queue": 2}'
    call GET "$S/events/$filled?wait=true"
    expect 200 '.status == "complete" and .timing.ended_ns >= .timing.started_ns'
    holds "$count" '[9]'
    call DELETE "$S/events/$filled"
    expect 204
    call GET "$S/events/$filled"
    refused 404 CL_INVALID_EVENT "$filled"
}

test_a_buffer_may_be_deleted_while_a_launch_uses_it() {
    start_server
    open_session
    flag=$(buffer '{"type": "int", "length": 1}')
    input=$(buffer "{\"type\": \"int\", \"length\": 10000000}")
    output=$(buffer '{"type": "int", "length": 1}')
    call POST "$S/buffers/$input/fill" '{"value": 4}'
    launch "$(program 'kernel void k(global volatile int *flag, global int *in, global int *out) { while (!*flag) {} *out = in[9999999]; }')" \
        "{global: 1, args: [{buffer: \"$flag\"}, {buffer: \"$input\"}, {buffer: \"$output\"}], wait: false}"
    call DELETE "$S/buffers/$input"
    expect 204
    call POST "$S/buffers/$flag/fill" '{"value": 1, "queue": 1}'
    holds "$output" '[4]'
    eventually is_true "$S" '.memory == 8'
}

batch() {
    call POST "$S/batch" "$(jq -nc --arg saxpy "$SAXPY" "{steps: $1}")"
}

# shellcheck disable=SC2016 # $saxpy is jq's
STEPS='{op: "program", as: "p", source: $saxpy},
    {op: "buffer", as: "x", type: "float", length: 2},
    {op: "write", buffer: "x", data: [1, 2]},
    {op: "launch", as: "e", program: "p", global: 2, args: [10, {buffer: "x"}, {buffer: "b1"}], wait: false},
    {op: "copy", source: "b1", target: "x", queue: 1, after: ["e"]},
    {op: "fill", buffer: "x", value: 0, size: 4},
    {op: "finish"},
    {op: "read", buffer: "x"},
    {op: "delete", buffer: "x"}'

test_a_batch_takes_its_steps_in_order() {
    start_server
    open_session
    id=$(buffer '{"type": "float", "data": [5, 5]}')
    batch "[${STEPS//b1/$id}]"
    expect 200 '.results | length == 9 and .[0].kernels[0].name == "saxpy" and .[3].event != null and .[7].data == [0, 25]'
    holds "$id" '[15, 25]'
}

test_a_mistake_in_any_step_of_a_batch_changes_nothing() {
    start_server
    open_session
    id=$(buffer '{"type": "float", "data": [5, 5]}')
    while read -r word step; do
        batch "[${STEPS//b1/$id}, ${step//b1/$id}]"
        [[ $STATUS == 4* && $(answer .detail) == "steps[9]: "*"$word"* && $(answer .step) == 9 ]] || fail "$step: $(cat answer)"
        holds "$id" '[5, 5]'
        call GET "$S"
        expect 200 '.memory == 8 and .launches == 0'
    done <<'STEPS'
"x" {op: "read", buffer: "x"}
jump {op: "jump"}
colour {op: "finish", colour: 1}
exceeds {op: "write", buffer: "b1", data: [1, 2, 3]}
divide {op: "launch", program: "p", global: 2, local: 3, args: [1, {buffer: "b1"}, {buffer: "b1"}]}
build {op: "program", source: "nonsense"}
name {op: "buffer", as: "p", size: 4}
STEPS
    call GET "$S/programs"
    expect 200 '.programs == []'
}

run_tests "$@"
