#!/usr/bin/env bash
# Metrics and the log.
# shellcheck source=tests/support/native.sh
. "$(dirname "$0")/../support/native.sh"

# metric_is SAMPLE VALUE
metric_is() {
    request GET /metrics >"$WORK/metrics"
    grep -qxF "telecl_$1 $2" "$WORK/metrics" || { echo "not $2: $(grep -F "telecl_${1%%\{*}" "$WORK/metrics")" >&2 && false; }
}

metric() {
    request GET /metrics | sed -n "s/^telecl_$1 //p"
}

test_metrics_count_json_and_streams() {
    start_server
    run_saxpy
    run_saxpy
    metric_is launches_total 2
    metric_is written_bytes_total 64
    metric_is read_bytes_total 32
    metric_is cache_hits_total 1
    metric_is cache_misses_total 1
    metric_is 'http_requests_total{method="POST",route="/v1/run",status="200"}' 2
    metric_is 'http_request_duration_seconds_bucket{method="POST",route="/v1/run",le="+Inf"}' 2
    TELECL_URL=$URL TELECL_TOKEN=$TOKEN "$BUILD/client/examples/saxpy" >/dev/null
    metric_is launches_total 3
    metric_is written_bytes_total 96
    metric_is read_bytes_total 48
    icd_job >/dev/null
    (($(metric launches_total) > 3))
    promtool check metrics <"$WORK/metrics"
}

test_metrics_show_memory_by_device_and_token() {
    local lab
    start_server
    lab=$(new_token lab)
    for _ in 1 2; do
        TOKEN=$lab open_session
        TOKEN=$lab buffer '{"size": 1000}' >/dev/null
    done
    open_session
    metric_is 'sessions{device="0",token="lab"}' 2
    metric_is 'sessions{device="0",token="admin"}' 1
    metric_is 'memory_bytes{device="0",token="lab"}' 2000
    metric_is 'device_up{device="0"}' 1
    promtool check metrics <"$WORK/metrics"
    TOKEN=$lab call GET /metrics
    refused 403 TELECL_FORBIDDEN
}

test_deaths_are_counted_by_cause() {
    local lab
    start_server --spares 0
    lab=$(new_token lab '{kernel_timeout: 1}')
    run "$CRASH" '{global: 1, args: [{length: 1}]}'
    TOKEN=$lab run "$SPIN" '{global: 1, args: [{length: 1}]}'
    open_session
    start_spinning
    kill -KILL "$(busy_worker)"
    for cause in crashed kernel_timeout killed; do
        eventually metric_is "worker_deaths_total{cause=\"$cause\"}" 1
        grep -q "worker_died .*cause=\"$cause\"" "$LOG"
    done
}

test_users_text_forges_no_line_or_label() {
    local format forgery=$'x"} 1\ntelecl_forged 1\n{"event":"forged"}\r\e[2J'
    for format in text json; do
        start_server --log-format "$format"
        call GET "/$(jq -rn --arg text "$forgery" '$text | @uri')"
        call POST /v1/tokens "$(jq -nc --arg name "$forgery" '{name: $name}')"
        refused 400 TELECL_BAD_REQUEST name
        # A driver's last words go into the log, and a kernel can write them.
        open_session
        native 'sys(SYS_write, 2, a, 60, 0); sys(231, 3, 0, 0, 0)' "$forgery"$'\t" event="forged'
        eventually grep -q worker_died "$LOG"
        metric_is 'http_requests_total{method="other",route="other",status="404"}' 1
        promtool check metrics <"$WORK/metrics"
        ! grep -q forged "$WORK/metrics" || fail "a label was forged"
        stop_server
        grep -v '^listening on' "$LOG" >events
        grep -q 'worker_died.*forged' events
        if [[ $format == json ]]; then
            [[ $(jq -s 'map(.event) | index("forged")' events) == null && $(jq -s length events) == $(wc -l <events) ]]
        else
            ! grep -vP '^[0-9T:-]+Z \w+( \w+="([ !#-\[\]-~]|\\.)*")*$' events || fail "a line is malformed"
        fi
    done
}

run_tests "$@"
