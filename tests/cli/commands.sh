#!/usr/bin/env bash
# The telecl command, but for its data files.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

JOB=(run saxpy.cl --global 4 a=2 'x=1,2,3,4' 'y=10,20,30,40' --out y)

test_a_login_is_remembered_and_private() {
    start_for_cli --tls
    local connection
    connection=$(telecl token create lab)
    unset TELECL_URL TELECL_TOKEN
    exits 5 'refused the token' login "${connection/\/\//\/\/x}"
    [[ ! -e $XDG_CONFIG_HOME/telecl/server ]]
    printf '%s\r\n' "$connection" | exits 0 'Logged in to https://' login
    [[ $(stat -c %a "$XDG_CONFIG_HOME/telecl/server") == 600 ]]
    prints 'y = 12 24 36 48' "${JOB[@]}"
    exits 5 'admin token' cache
    exits 0 'encrypted*right result' doctor
    prints '' logout
    [[ ! -e $XDG_CONFIG_HOME/telecl/server ]]
}

test_the_admin_manages_sessions_tokens_and_the_cache() {
    start_for_cli
    exits 0 'ID*TYPE*cpu' devices
    [[ $(telecl devices --json | jq -r '.devices[0].type') == cpu ]]
    open_session
    start_spinning
    exits 0 "${S##*/}  admin" sessions
    prints '' kill "${S##*/}"
    exits 1 'there is no' kill "${S##*/}"
    exits 2 'none of' kill ../cache
    [[ $(telecl cache --json | jq .count) == 1 ]]
    prints '' cache clear
    [[ $(telecl cache --json | jq .count) == 0 ]]
    telecl token create lab --memory 1G --sessions 2 --kernel-timeout 1.5 --devices 0 >/dev/null
    exits 0 'lab   1.0 GiB  2         1.5 s        0' token
    exits 2 'memory: "lots"' token create other --memory lots
    prints '' token revoke lab
    [[ $(telecl token list --json | jq -c .tokens) == '[]' ]]
}

test_every_kind_of_argument_arrives() {
    start_for_cli
    cat >kinds.cl <<'SOURCE'
typedef double real;
typedef struct { uchar low, high; } pair;
kernel void other(void) {}
kernel void kinds(real r, ulong big, int3 v, float2 same, pair p, global int *none, local int *room, global long *out, global half *h) {
    room[0] = v.z;
    out[0] = r * FACTOR; out[1] = big - 1; out[2] = room[0]; out[3] = same.x + same.y; out[4] = p.high; out[5] = !none;
    printf("group %d of %d\n", (int)get_local_size(0), (int)get_global_offset(0));
}
SOURCE
    printf '\1\7' >pair.bin
    local job=(run kinds.cl --global 1 --local 1 --offset 5 -DFACTOR=4 r=-1.5 big=0x7fffffffffffffff 'v=1,2,3' same=2 p=@pair.bin
        none=null room=local:4 out=zeros:6 'h=0.1,inf' --out out -o h)
    exits 2 '--kernel*other' "${job[@]}"
    prints $'group 1 of 5\nout = -6 9223372036854775806 3 4 7 1\nh = 0.1 Infinity' "${job[@]}" -k kinds
    [[ $(telecl --json "${job[@]}" -k kinds | jq -c '[.outputs, .printf, .cached]') == \
        '[{"out":[-6,"9223372036854775806",3,4,7,1],"h":[0.1,"Infinity"]},"group 1 of 5\n",true]' ]]
}

test_headers_are_shipped_and_errors_name_their_file_and_line() {
    start_for_cli
    mkdir -p 'my kernels' 'more headers'
    printf '\xef\xbb\xbf#include "near.h"\r\n#include <far.h>\r\nkernel void k(global int *o) { *o = NEAR + FAR; } // caf\xe9\r\n' >'my kernels/k.cl'
    echo '#define NEAR 1' >'my kernels/near.h'
    echo '#define FAR 20' >'more headers/far.h'
    local job=(run 'my kernels/k.cl' -I 'more headers' --global 1 o=0 --out o)
    prints 'o = 21' "${job[@]}"
    printf '\n\nint broken = ;\n' >>'my kernels/near.h'
    exits 3 '' "${job[@]}"
    grep -q '^near.h:4:14: error: expected expression' said || fail "$(<said)"
    echo 'kernel void k(void) { nothing; }' >bad.cl
    exits 3 'bad.cl:1:23: error: ' run bad.cl --global 1
    [[ $(telecl run bad.cl --global 1 --json 2>/dev/null | jq -r .code) == CL_BUILD_PROGRAM_FAILURE ]]
    iconv -t UTF-16 saxpy.cl >wide.cl
    exits 2 'wide.cl: it is UTF-16' run wide.cl --global 1
}

test_mistakes_have_a_message_and_a_status() {
    start_for_cli --max-sessions 1
    exits 2 'is no command' lunch
    exits 2 '--global is needed' run saxpy.cl
    exits 2 '"4.5"' run saxpy.cl --global 4.5
    exits 2 'missing.cl: No such file' run missing.cl --global 4
    exits 2 'y: no value*saxpy(float a' run saxpy.cl --global 1 a=1 x=1
    exits 2 'z: there is no such parameter' "${JOB[@]}" z=1
    exits 2 'a: it is given twice' "${JOB[@]}" a=1
    exits 2 'a: it takes one float, not 2' run saxpy.cl --global 1 a=1,5 x=1 y=1
    exits 2 'a: it is no buffer' "${JOB[@]}" --out a
    exits 2 'cannot write nowhere/y.npy' "${JOB[@]}" --out y=nowhere/y.npy
    exits 2 'local' "${JOB[@]}" --local 3
    echo "$CRASH" >crash.cl
    exits 1 SIGSEGV run crash.cl --global 1 p=0
    open_session
    exits 6 'limit of 1' "${JOB[@]}"
    TELECL_TOKEN=wrong exits 5 'refused' devices
    stop_server
    exits 4 'cannot reach' devices
}

test_an_interrupt_stops_the_kernel() {
    start_for_cli
    echo "$SPIN" >spin.cl
    background "$BUILD/telecl" run spin.cl --global 1 flag=0
    eventually is_true /v1/sessions '.sessions[0].launches == 1'
    kill "$PID"
    eventually is_true /v1/sessions '.sessions == []'
    exits 1 'time' run spin.cl --global 1 flag=0 --timeout 0.5
}

test_a_long_transfer_shows_progress_only_on_a_terminal() {
    start_for_cli
    truncate -s 80M big.bin
    local line="$BUILD/telecl run saxpy.cl --global 4 a=1 x=1,2,3,4 y=@big.bin --out y=result.bin"
    script -qec "$line" screen </dev/null >/dev/null
    grep -q 'writing y \[.*% of 80.0 MiB' screen
    grep -q 'reading y \[' screen
    [[ $(od -An -N16 -tf4 result.bin | xargs) == '1 2 3 4' && $(stat -c %s result.bin) == 83886080 ]]
    [[ -z $($line 2>&1) ]]
}

test_exec_runs_a_program_on_the_server_alone() {
    start_for_cli
    exits 0 'telecl (127.0.0.1' exec -- "$BUILD/tests/icd/job"
    [[ $(wc -l <said) == 1 ]] || fail "$(<said)"
    exits 7 '--json' exec sh -c 'echo "$@"; exit 7' sh --json
    exits 127 'no-such-program' exec -- no-such-program
}

test_doctor_names_the_step_that_fails() {
    start_for_cli --tls --max-sessions 1
    [[ $(telecl doctor --json | jq -c '[.checks[].name]') == \
        '["address","tls","token","versions","stream","round trip","bandwidth","kernel"]' ]]
    exits 4 'failed   tls*connection string*skipped  token' doctor --server "$URL#pin=$(printf 'A%.0s' {1..43})"
    exits 4 'failed   address*https://' doctor --server "${URL/https/http}"
    TELECL_TOKEN=wrong exits 5 'failed   token*telecl token create' doctor
    CURL_OPTIONS=(-k)
    eventually is_true /readyz '.status == "ready"'
    open_session
    exits 6 'failed   stream*limit of 1' doctor
}

completions() {
    COMP_WORDS=(telecl "$@") COMP_CWORD=$# COMPREPLY=()
    _telecl "$BUILD/telecl"
    echo "${COMPREPLY[*]}"
}

test_bash_completes_commands_options_and_names() {
    start_for_cli
    # shellcheck source=client/cli/completion/telecl
    . "$SOURCE/client/cli/completion/telecl"
    open_session
    [[ $(completions d) == 'devices doctor' ]]
    [[ $(completions run --o) == '--offset --out --options' ]]
    [[ $(completions kill '') == "${S##*/}" ]]
}

run_tests "$@"
