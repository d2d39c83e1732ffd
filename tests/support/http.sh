# shellcheck shell=bash
# curl and jq for tests of the HTTP API.

# shellcheck source=tests/support/server.sh
. "$(dirname "${BASH_SOURCE[0]}")/server.sh"

export SAXPY='kernel void saxpy(float a, global const float *x, global float *y) { size_t i = get_global_id(0); y[i] += a * x[i]; }'
export SPIN='kernel void spin(global volatile int *flag) { while (!*flag) {} }'
export CRASH='kernel void crash(global int *p) { p[1L << 44] = 1; }'
CURL_OPTIONS=()

# Uses the server in TELECL_TEST_URL, if there is one.
any_server() {
    if [[ ${TELECL_TEST_URL:-} ]]; then
        URL=$TELECL_TEST_URL
    else
        start_server --spares 1
    fi
}

request() {
    local method=$1 path=$2
    shift 2
    curl -sS --noproxy '*' --max-time 120 "${CURL_OPTIONS[@]}" -X "$method" -H "Authorization: Bearer $TOKEN" "$URL$path" "$@"
}

# call METHOD PATH [BODY [CURL OPTION...]]: sets STATUS. The answer is in the file $WORK/answer.
call() {
    local method=$1 path=$2 body=()
    [[ -z ${3:-} ]] || body=(--data-binary "$3")
    LAST="$method $path ${body[*]}"
    shift "$(($# < 3 ? $# : 3))"
    : >"$WORK/answer"
    STATUS=$(request "$method" "$path" "${body[@]}" -D "$WORK/headers" -o "$WORK/answer" -w '%{http_code}' "$@")
}

# expect STATUS [JQ CONDITION]
expect() {
    if [[ $STATUS != "$1" ]] || { [[ ${2:-} ]] && [[ $(jq "$2" "$WORK/answer") != true ]]; }; then
        fail "${LAST:0:400}: expected $*, got $STATUS $(head -c 1500 "$WORK/answer")"
    fi
}

# refused STATUS CODE WORD...: the answer is a problem document whose detail has each word.
refused() {
    local word
    expect "$1" ".code == \"$2\" and .status == $1"
    grep -qi '^content-type: application/problem+json' "$WORK/headers" || fail "${LAST:0:400}: not a problem document"
    for word in "${@:3}"; do
        [[ $(answer .detail) == *"$word"* ]] || fail "${LAST:0:400}: \"$word\" is not in: $(answer .detail)"
    done
}

answer() {
    jq -r "$1" "$WORK/answer"
}

# create PATH BODY: prints the new object's id.
create() {
    call POST "$1" "$2"
    expect 201
    answer .id
}

# Sets S, the path of a new session.
open_session() {
    S=/v1/sessions/$(create /v1/sessions "${1:-}")
}

buffer() {
    create "$S/buffers" "$1"
}

# with_source SOURCE [JQ OBJECT]: prints the object with a member "source".
with_source() {
    jq -nc --arg source "$1" "{source: \$source} + ${2:-{\}}"
}

program() {
    create "$S/programs" "$(with_source "$@")"
}

run() {
    call POST /v1/run "$(with_source "$@")"
}

run_saxpy() {
    run "$SAXPY" '{global: [4], args: [2, {data: [1, 2, 3, 4]}, {data: [10, 20, 30, 40], out: true}]}'
    expect 200 '.outputs == {y: [12, 24, 36, 48]}'
}

# holds BUFFER JSON: the buffer's contents are these.
holds() {
    call GET "$S/buffers/$1/data" "" -H 'Accept: application/json'
    expect 200 ".data == $2"
}

# status_is PATH STATUS
status_is() {
    [[ $(request GET "$1" -o /dev/null -w '%{http_code}') == "$2" ]]
}

# is_true PATH JQ-CONDITION
is_true() {
    [[ $(request GET "$1" | jq "$2") == true ]]
}

# Starts a kernel that never ends in the session S, and sets EVENT.
start_spinning() {
    call POST "$S/launches" "{\"program\": \"$(program "$SPIN")\", \"global\": 1, \"args\": [{\"length\": 1}], \"wait\": false}"
    expect 202
    EVENT=$(answer .event)
    eventually is_true "$S/events/$EVENT" '.status == "running"'
}

# new_token NAME [JQ OBJECT]: prints its secret.
new_token() {
    call POST /v1/tokens "$(jq -nc --arg name "$1" "{name: \$name} + ${2:-{\}}")"
    expect 201
    answer .token
}

running_worker() {
    local pid
    for pid in $(workers); do
        ! grep -qs '^State:.R' /proc/"$pid"/task/*/status || echo "$pid"
    done | grep -m 1 .
}

# The one worker that is running a kernel. Its threads may pause for a moment as they start it.
busy_worker() {
    until running_worker; do
        eventually running_worker
    done
}
