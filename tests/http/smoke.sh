#!/usr/bin/env bash
# The main job, with curl alone. These also run against the container.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

test_probes_need_no_token_and_the_rest_do() {
    any_server
    TOKEN=wrong
    call GET /healthz
    expect 200 '.status == "ok"'
    call GET /readyz
    expect 200
    call GET /v1/devices
    refused 401 TELECL_UNAUTHORIZED Authorization
    grep -qi '^www-authenticate: Bearer' headers
}

test_devices_are_described() {
    any_server
    call GET /v1/devices
    expect 200 '.devices[0] | .id == "0" and .type == "cpu" and .unified_memory and .memory >= .max_allocation
        and .max_allocation > 0 and (.version | startswith("OpenCL")) and .max_work_group_size >= 64
        and (.max_work_item_sizes | length == 3) and (.extensions | index("cl_khr_fp64") != null)
        and (.name + .vendor + .driver_version | length > 3)'
}

test_a_job_runs_in_one_request_and_is_then_cached() {
    any_server
    with_source "$SAXPY // $RANDOM$$" '{global: [4], args: [2, {data: [1, 2, 3, 4]}, {data: [10, 20, 30, 40], out: true}]}' |
        jq . >job.json
    call POST /v1/run "" -d @job.json
    expect 200 '.outputs == {y: [12, 24, 36, 48]} and .cached == false and .printf == "" and .timing.duration_ns > 0'
    call POST /v1/run "" -d @job.json
    expect 200 '.outputs == {y: [12, 24, 36, 48]} and .cached'
}

test_a_job_runs_step_by_step() {
    any_server
    open_session
    x=$(buffer '{"type": "float", "data": [1, 2, 3, 4]}')
    y=$(buffer '{"type": "float", "length": 4}')
    call PUT "$S/buffers/$y/data" '[10, 20, 30, 40]' -H 'Content-Type: application/json'
    expect 204
    call POST "$S/programs" "$SAXPY" -H 'Content-Type: text/plain'
    expect 201 '.kernels[0].name == "saxpy"'
    call POST "$S/launches" "{\"program\": \"$(answer .id)\", \"global\": [4], \"args\": [2, {\"buffer\": \"$x\"}, {\"buffer\": \"$y\"}]}"
    expect 200
    holds "$y" '[12, 24, 36, 48]'
    call DELETE "$S"
    expect 204
    call GET "$S"
    refused 404 TELECL_NOT_FOUND "${S##*/}"
}

test_a_failed_build_gives_the_log_with_the_users_line_numbers() {
    any_server
    run $'kernel void k(global int *p)\n{\n    p[0] = missing;\n}' '{global: 1, args: [null]}'
    refused 422 CL_BUILD_PROGRAM_FAILURE
    expect 422 '.log | contains("<source>:3:") and contains("missing")'
}

test_a_crash_ends_its_own_session_and_no_other() {
    any_server
    open_session
    bystander=$S
    kept=$(buffer '{"type": "int", "data": [7]}')
    open_session
    call POST "$S/launches" "{\"program\": \"$(program "$CRASH")\", \"global\": 1, \"args\": [{\"length\": 1}]}"
    refused 422 TELECL_KERNEL_CRASHED SIGSEGV
    call GET "$S/buffers"
    refused 410 TELECL_SESSION_ENDED SIGSEGV
    S=$bystander
    holds "$kept" '[7]'
    run "$CRASH" '{global: 1, args: [{length: 1}]}'
    refused 422 TELECL_KERNEL_CRASHED SIGSEGV
    run_saxpy
}

test_the_compiler_cannot_read_the_servers_files() {
    any_server
    run '#include "/etc/passwd"' '{global: 1}'
    expect 422 '.log | contains("root") | not'
}

run_tests "$@"
