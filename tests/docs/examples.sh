#!/usr/bin/env bash
# Runs the manual's examples, and holds their requests and answers against the OpenAPI document.
# In a console block, "$ " starts a command, a line that starts with spaces continues it, and the rest is its output.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

# run_examples PAGE
run_examples() {
    awk '/^```/ { inside = $0 == "```console"; next }
        inside { is_command = sub(/^\$ /, "") || (is_command && /^ /); print > (is_command ? "commands" : "expected") }' "$SOURCE/$1"
    # shellcheck source=/dev/null
    (. ./commands) >printed
    diff expected printed
}

# Stands in for curl, and notes what it sent and got.
curl() {
    local word previous='' status=0 sent=null got=null
    for word in "$@"; do
        [[ $previous != -d ]] || sent=$([[ $word == @* ]] && cat "${word#@}" || echo "$word")
        previous=$word
    done
    command curl --noproxy '*' "$@" -w '%{stderr}%{json}' >"$WORK/got" 2>"$WORK/facts" || status=$?
    cat "$WORK/got"
    if [[ $(jq -r .content_type "$WORK/facts") == *json ]]; then got=$(<"$WORK/got"); fi
    jq -c --argjson sent "$sent" --argjson got "$got" '{method, url, http_code, content_type, $sent, $got}' "$WORK/facts" >>"$WORK/exchanges"
    return "$status"
}

conform() {
    jq -s --slurpfile api openapi.json -f "$SOURCE/tests/docs/conformance.jq" "$1" >case &&
        jq .schema case >schema && jq .instance case >instance && /usr/bin/jsonschema --instance instance schema
}

test_the_http_examples_run_and_conform_to_openapi() {
    start_for_cli
    cp "$SOURCE/client/examples/saxpy.json" job.json
    request GET /v1/openapi.json >openapi.json
    run_examples docs/http-api.md
    conform exchanges
    [[ $(jq -c .unused case) == '["get /page.css","get /page.js"]' ]] || fail "no example for $(jq -c .unused case)"

    jq -c 'if .got.cached != null then .got.cached = "yes" else . end' exchanges >wrong-answer
    jq -c 'if .sent.global then .sent.globl = 1 else . end' exchanges >wrong-request
    ! conform wrong-answer 2>/dev/null || fail "a wrong answer conforms"
    ! conform wrong-request 2>/dev/null || fail "a wrong request conforms"
}

test_the_command_line_examples_run() {
    start_for_cli
    run_examples docs/cli.md
}

test_the_readme_examples_run() {
    start_for_cli
    ln -s "$SOURCE/client" client
    run_examples README.md
}

run_tests "$@"
