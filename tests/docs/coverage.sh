#!/usr/bin/env bash
# Whatever users can name is in the manual, and the folders keep to the architecture.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

# names PAGE: each line of standard input stands in the page, as a whole.
names() {
    local name count=0 missing=()
    while read -r name; do
        count=$((count + 1))
        grep -qP -- "(?<![\w-])\Q$name\E(?![\w/-])" "$SOURCE/docs/$1" || missing+=("$name")
    done
    ((count > 1 && ${#missing[@]} == 0)) || fail "of $count names, docs/$1 lacks: ${missing[*]}"
}

options_in() {
    grep -oP '^  (-., )?\K--[a-z-]+'
}

test_every_option_of_the_daemon() {
    "$BUILD/telecld" --help | options_in | names deploy.md
}

test_every_command_and_its_options() {
    local command
    telecl --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/telecl \1/p' >commands
    names cli.md <commands
    while read -r _ command; do
        telecl "$command" --help | options_in | names cli.md
    done <commands
}

test_every_route_and_field() {
    start_server --spares 0
    request GET /v1/openapi.json >api
    jq -r '.paths | to_entries[] | (.value | keys[] | ascii_upcase) + " " + .key' api |
        sed 's,/v1/sessions/{session},$S,; s,{buffer},B,; s,{program},P,; s,{event},E,; s,{name},NAME,' | names http-api.md
    jq -r '.paths[][] | (.parameters[] | select(.in == "query").name), (.requestBody // {} | .. | .properties? // {} | keys[])' api |
        sort -u | sed 's/.*/`&`/' | names http-api.md
}

test_every_metric_and_event() {
    start_server --spares 0
    request GET /metrics | awk '$2 == "TYPE" { print $3 }' | names deploy.md
    grep -rh 'log_event(' "$SOURCE/server" --include='*.c' | grep -oP 'log_event\((\w+ \? )?"\K\w+' | names deploy.md
}

test_every_function_variable_status_and_command() {
    grep -oP '^[a-z].*?\b\Ktelecl_\w+(?=\()' "$SOURCE/client/include/telecl.h" | names library.md
    grep -rhoP 'getenv\("\KTELECL_\w+' "$SOURCE/client" --include='*.c' | sort -u | names icd.md
    grep -oP '^OWN\(\K\w+' "$SOURCE/proto/status.def" | sed 's/^/TELECL_/' | names http-api.md
    grep -oP '^COMMAND\(\d+, \K\w+' "$SOURCE/proto/commands.def" | names protocol.md
}

test_links_lead_somewhere() {
    local page target
    for page in "$SOURCE/README.md" "$SOURCE"/docs/*.md; do
        while read -r target; do
            [[ -e ${page%/*}/$target ]] || fail "$page links to $target"
        done < <(grep -oP '\]\(\K[^):#]+(?=[)#])' "$page")
    done
}

# The table's rows are: folder, job, what it may include.
test_folders_include_only_what_the_architecture_says() {
    local folder allowed used count=0
    for folder in "$SOURCE"/{proto,server/*,client/*}/; do
        folder=${folder#"$SOURCE/"}
        allowed=$(grep "^| \`$folder\`" "$SOURCE/docs/architecture.md" | cut -d'|' -f4) || fail "$folder is not in the table"
        while read -r used; do
            count=$((count + 1))
            [[ $used == "$folder" || $allowed == *"\`$used\`"* ]] || fail "$folder includes from $used"
        done < <(grep -rhoP '^#include "\K.*/' "$SOURCE/$folder" --include='*.[ch]' | sort -u)
    done
    ((count > 10))
}

run_tests "$@"
