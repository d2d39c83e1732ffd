#!/usr/bin/env bash
# What a kernel cannot do. Each attempt is also made without the sandbox, where it must succeed.
# shellcheck source=tests/support/native.sh
. "$(dirname "$0")/../support/native.sh"

# attempts OUTCOME: every attempt on the test's own files, listener and process has this outcome, ">= 0" or "< 0".
attempts() {
    local outcome=$1 port=${URL##*:}
    try() {
        native "$@"
        expect 200 ".outputs.out[0] $outcome"
    }
    mkdir -m 777 open
    install -m 666 /dev/null open/file
    echo secret >open/file
    open_session
    native 'r = sys(SYS_getuid, 0, 0, 0, 0)'
    as_worker=()
    ((EUID)) || as_worker=(setpriv --reuid "$(answer '.outputs.out[0]')")
    background "${as_worker[@]}" sleep 300
    try 'r = sys(SYS_open, a, 0, 0, 0)' "$WORK/open/file"
    try 'r = sys(SYS_open, a, 0, 0, 0)' /etc/passwd
    try 'r = sys(SYS_open, a, 0, 0, 0)' "/proc/$SERVER/cmdline"
    try 'r = sys(SYS_open, a, 01, 0, 0)' "$WORK/open/file"
    try 'r = sys(SYS_open, a, 0101, 0600, 0)' "$WORK/open/new"
    try 'r = sys(SYS_truncate, a, 1, 0, 0)' "$WORK/open/file"
    try 'r = sys(SYS_mkdir, a, 0700, 0, 0)' "$WORK/open/folder"
    try 'r = sys(SYS_link, a, b, 0, 0)' "$WORK/open/file" linked
    try 'r = sys(SYS_symlink, a, b, 0, 0)' "$WORK/open/file" symlinked
    try 'r = sys(SYS_rename, a, b, 0, 0)' "$WORK/open/file" "$WORK/open/moved"
    try "uchar address[16] = {2, 0, $((port / 256)), $((port % 256)), 127, 0, 0, 1};
        r = sys(SYS_connect, sys(SYS_socket, 2, 1, 0, 0), address, 16, 0)"
    try 'r = sys(SYS_socket, 1, 1, 0, 0)'
    try "r = sys(SYS_kill, $PID, 18, 0, 0)"
}

test_the_attempts_succeed_without_the_sandbox() {
    start_server --no-sandbox
    attempts '>= 0'
}

test_a_kernel_reaches_no_file_socket_or_process_outside() {
    start_server
    attempts '< 0'
    [[ $(ls open) == file && $(cat open/file) == secret ]]
    for attempt in "SYS_ptrace, 0x4206, $PID, 0, 0" "SYS_process_vm_readv, $PID, 0, 0, 0" 'SYS_setsid, 0, 0, 0, 0' \
        'SYS_io_uring_setup, 1, 0, 0, 0' 'SYS_clone, 0x10000011, 0, 0, 0' 'SYS_kill, 0, 0, 0, 0'; do
        native "r = sys($attempt)"
        expect 200 '.outputs.out == [-38]'
    done
}

test_a_kernel_changes_no_mode() {
    start_server
    install -m 644 /dev/null file
    ((EUID)) || chown nobody file
    open_session
    native 'sys(SYS_chmod, a, 0777, 0, 0)' "$WORK/file"
    expect 200
    [[ $(stat -c %a file) == 644 ]]
}

test_a_worker_has_no_privilege_and_no_secret() {
    start_server
    open_session
    for pid in $(workers); do
        eventually grep -q '^Seccomp:.2' "/proc/$pid/status"
        grep -q '^CapEff:.0*$' "/proc/$pid/status"
        grep -q '^NoNewPrivs:.1' "/proc/$pid/status"
        [[ $(ps -o uid= -p "$pid") -ne 0 ]]
        [[ $(cat "/proc/$pid/environ" "/proc/$pid/cmdline" | tr -d '\0') != *"$TOKEN"* ]]
    done
}

test_state_and_other_tokens_caches_are_out_of_reach() {
    start_server
    run_saxpy
    TOKEN=$(new_token guest) open_session
    for path in "$WORK"/state/{tokens.json,cache,cache/*} ../../../tokens/admin- ../../../../tokens.json ../..; do
        native 'r = sys(SYS_open, a, 0, 0, 0)' "$path"
        expect 200 '.outputs.out == [-13]'
        run "#include \"$path\"" '{global: 1}'
        expect 422 '.log | contains("sha256") | not'
    done
    native 'r = sys(SYS_open, a, 0101, 0600, 0)' ../../../tokens/admin-/planted
    expect 200 '.outputs.out == [-13]'
    native 'r = sys(SYS_open, a, 0101, 0600, 0)' own-file
    expect 200 '.outputs.out[0] >= 0'
    run_saxpy
    expect 200 .cached
}

test_forks_are_bounded() {
    start_server
    open_session
    native 'for (int i = 0; i < 5000; i++) if (!sys(SYS_clone, 17, 0, 0, 0)) for (;;) sys(SYS_poll, 0, 0, 1000, 0)'
    refused 422 TELECL_LIMIT_EXCEEDED "threads and processes"
    run_saxpy
    eventually has_few_children
}

has_few_children() {
    (($(workers | wc -l) < 8))
}

test_nothing_outlives_a_killed_daemon() {
    start_server
    open_session
    native 'if (!(r = sys(SYS_clone, 17, 0, 0, 0))) for (;;) sys(SYS_poll, 0, 0, 1000, 0)'
    expect 200 '.outputs.out[0] > 0'
    pids=("$(answer '.outputs.out[0]')")
    STARTED+=("${pids[0]}")
    start_spinning
    mapfile -t -O 1 pids < <(workers)
    kill -KILL "$SERVER"
    SERVER=
    for pid in "${pids[@]}"; do
        eventually is_gone "$pid"
    done
}

test_host_memory_is_bounded_but_buffers_are_not_counted() {
    start_server --host-memory 600M
    open_session
    buffer '{"size": 900000000}' >/dev/null
    call POST "$S/finish"
    native 'r = 1'
    expect 200
    open_session
    native 'sys(SYS_mmap, 0, 1L << 30, 3, 0x8021); sys(SYS_poll, 0, 0, 20000, 0)'
    refused 422 TELECL_LIMIT_EXCEEDED "host memory"
}

test_scratch_space_is_bounded() {
    start_server --scratch-size 8M
    open_session
    native 'for (int i = 0; i < 20; i++) {
            a[0]++;
            sys(SYS_write, sys(SYS_open, a, 0101, 0600, 0), sys(SYS_mmap, 0, 1 << 20, 1, 0x22), 1 << 20, 0);
        }
        sys(SYS_poll, 0, 0, 20000, 0)' a
    refused 422 TELECL_LIMIT_EXCEEDED files
    open_session
    native 'sys(SYS_write, sys(SYS_open, a, 020200001, 0600, 0), sys(SYS_mmap, 0, 9 << 20, 1, 0x22), 9 << 20, 0);
        sys(SYS_poll, 0, 0, 20000, 0)' .
    refused 422 TELECL_LIMIT_EXCEEDED files
    run_saxpy
}

test_a_full_driver_cache_is_replaced() {
    start_server --scratch-size 8M
    open_session
    native 'r = sys(SYS_write, sys(SYS_open, a, 0101, 0600, 0), sys(SYS_mmap, 0, 5 << 20, 1, 0x22), 5 << 20, 0);
        sys(SYS_poll, 0, 0, 1500, 0)' ../../../tokens/admin-/filler
    expect 200 '.outputs.out == [5242880]'
    call DELETE "$S"
    eventually test ! -e state/scratch/tokens/admin-/filler
    run_saxpy
}

test_the_daemon_survives_any_bytes_from_a_worker() {
    start_server
    for seed in 1 2 3 4; do
        for fd in 3 4 5; do
            open_session
            # Some are noise, and some start as a reply does.
            native "uint words[64], state = $seed;
                for (int i = 0; i < 64; i++) words[i] = state = state * 1664525 + 1013904223;
                if ($seed > 2) { words[0] = 200; words[1] = $seed == 3 ? 0x103 : 53; words[4] = words[5] = 0; }
                sys(SYS_write, $fd, words, sizeof words, 0)"
            [[ $STATUS == 200 || $STATUS == 410 ]] || fail "$STATUS $(cat answer)"
            call DELETE "$S"
        done
    done
    run_saxpy
}

test_without_landlock_the_daemon_names_the_waiver() {
    "$BUILD/tests/safety/without_landlock" "$BUILD/telecld" --listen 127.0.0.1:0 --state-dir state >out 2>&1 && fail "it started"
    grep -q -e 'telecld: .*Landlock.*--no-sandbox' out || fail "$(cat out)"
    LAUNCHER=("$BUILD/tests/safety/without_landlock")
    start_server --no-sandbox
    run_saxpy
}

run_tests "$@"
