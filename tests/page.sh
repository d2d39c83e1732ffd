#!/usr/bin/env bash
# Uses the status page in headless Chromium, through WebDriver.
# usage: tests/page.sh [TEST...]    With TELECL_SCREENSHOTS=FOLDER, it leaves pictures there.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/support/http.sh"

# drive PATH [BODY]: prints the value.
drive() {
    curl -sS --fail-with-body --noproxy '*' --max-time 60 -d "${2:-{\}}" "$DRIVER$1" | jq -r .value
}

# The browser may reach nothing but loopback.
open_page() {
    background setsid chromedriver --port=0 >driver.log 2>&1
    STARTED+=("-$PID")
    eventually grep -q 'successfully on port' driver.log
    DRIVER=http://127.0.0.1:$(grep -oP 'successfully on port \K\d+' driver.log)
    DRIVER+=/session/$(drive /session "$(jq -nc --arg profile "--user-data-dir=$WORK/profile" '{capabilities: {alwaysMatch: {
        "goog:loggingPrefs": {browser: "ALL"}, "goog:chromeOptions": {args: ["--headless", "--no-sandbox", "--window-size=1180,1130",
        "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", $profile]}}}}')" | jq -r .sessionId)
    drive /url "{\"url\": \"$URL/\"}" >/dev/null
}

element() {
    echo "/element/$(drive /element "$(jq -nc --arg css "$1" '{using: "css selector", value: $css}')" | jq -r '.[]')"
}

click() {
    drive "$(element "$1")/click" >/dev/null
}

type_in() {
    drive "$(element "$1")/clear" >/dev/null
    drive "$(element "$1")/value" "$(jq -nc --arg text "$2" '{$text}')" >/dev/null
}

evaluate() {
    drive /execute/sync "$(jq -nc --arg script "return $1" '{$script, args: []}')"
}

# shows SELECTOR REGEX: the element is visible, with such text.
shows() {
    [[ $(curl -sS --noproxy '*' "$DRIVER$(element "$1")/text" | jq -r .value) =~ $2 ]]
}

sign_in() {
    type_in '#token' "$1"
    click '#sign-in button'
}

screenshot() {
    [[ -z ${TELECL_SCREENSHOTS:-} ]] ||
        curl -sS --noproxy '*' "$DRIVER/screenshot" | jq -r .value | base64 -d >"$TELECL_SCREENSHOTS/$1.png"
}

# Refusals that a test provokes are logged as the network's.
no_script_failed() {
    local errors
    errors=$(drive /se/log '{"type": "browser"}' | jq -c 'map(select(.source != "network"))')
    [[ $errors == '[]' ]] || fail "$errors"
}

test_the_admin_watches_and_ends_sessions() {
    local lab
    start_server
    lab=$(new_token lab)
    TOKEN=$lab open_session
    TOKEN=$lab buffer '{"size": 1073741824}' >/dev/null
    open_page
    screenshot sign-in
    sign_in wrong
    eventually shows '#notice' 'refused that token'
    sign_in "$TOKEN"
    eventually shows '#devices' 'cpu.*1.0 GiB of'
    shows '#sessions' "${S##*/} lab"
    TELECL_URL=$URL TELECL_TOKEN=$TOKEN background "$BUILD/tests/library/steady" >/dev/null
    eventually shows '#launch-rate' '^[1-9]'
    eventually shows '#read-rate' '^[1-9]'
    shows '#sessions' 'admin.*connected'
    click '#run'
    eventually shows '#output' 'y = \[12, 24, 36, 48\]'
    click '#run'
    eventually shows '#cache-hits' '^1 of 3 builds'
    [[ $(evaluate 'document.querySelector("#launch-chart polyline").getBBox().height > 0') == true ]]
    screenshot status
    click "tr[data-id='${S##*/}'] button"
    drive /alert/accept >/dev/null
    eventually status_is "$S" 404
    eventually shows '#devices' ' [0-9.]+ K?i?B of'
    no_script_failed
}

test_the_playground_shows_text_as_text() {
    start_server
    open_session
    open_page
    sign_in "http://$(new_token lab)@${URL#http://}"
    eventually shows '#scope' 'your own sessions'
    shows '#no-sessions' 'No session'
    type_in '#source' '#error <img src=x id=injected>'
    click '#run'
    eventually shows '#output' ':1:2: .*<img src=x id=injected>'
    screenshot build-log
    type_in '#source' 'kernel void k(global ulong *n) { printf("<b id=injected>hi</b>"); *n += 1; }'
    type_in '#arguments' '[{"data": [9007199254740993], "out": true}]'
    type_in '#global' 1
    click '#run'
    eventually shows '#output' '<b id=injected>hi</b>.*9007199254740994'
    [[ $(evaluate 'document.getElementById("injected")') == null ]]
    [[ $(evaluate 'performance.getEntriesByType("resource").every((entry) => entry.name.startsWith(location.origin))') == true ]]
    call DELETE /v1/tokens/lab
    eventually shows '#sign-in' 'Token or connection string'
    no_script_failed
}

"$SOURCE/scripts/packages" run test browser
make -s -C "$BUILD" all tests/library/steady >/dev/null || exit
run_tests "$@"
