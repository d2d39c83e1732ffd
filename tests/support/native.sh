# shellcheck shell=bash
# Kernels that make system calls, as any can on a CPU device. Tests aim them at their own files and listeners.
# shellcheck source=tests/support/http.sh
. "$(dirname "${BASH_SOURCE[0]}")/http.sh"

declare -A CALLS=([write]=1 [open]=2 [mmap]=9 [socket]=41 [connect]=42 [clone]=56 [kill]=62 [truncate]=76
    [rename]=82 [mkdir]=83 [link]=86 [symlink]=88 [chmod]=90 [ptrace]=101 [getuid]=102 [setsid]=112
    [poll]=7 [process_vm_readv]=310 [io_uring_setup]=425)

# native_source STATEMENTS: a kernel whose `r` is its result, `a` and `b` are the texts that it is given, and whose
# sys(SYS_name, ...) takes four arguments.
native_source() {
    local name
    for name in "${!CALLS[@]}"; do
        echo "#define SYS_$name ${CALLS[$name]}"
    done
    cat <<SOURCE
#define sys(n, w, x, y, z) call(n, (long)(w), (long)(x), (long)(y), (long)(z))
long call(long n, long w, long x, long y, long z) {
    long result;
    __asm__ volatile("mov %5, %%r10; mov \$-1, %%r8; xor %%r9d, %%r9d; syscall" : "=a"(result)
                     : "0"(n), "D"(w), "S"(x), "d"(y), "r"(z) : "rcx", "r8", "r9", "r10", "r11", "memory");
    return result;
}
kernel void native(global long *out, global uchar *a, global uchar *b) { long r = 0; $1; *out = r; }
SOURCE
}

# native STATEMENTS [TEXT [TEXT]]: launches that in the session S.
native() {
    [[ $(uname -m) == x86_64 ]] || skip "the kernel is written for x86-64"
    call POST "$S/launches" "$(jq -nc --arg program "$(program "$(native_source "$1")")" --arg a "${2:-}" --arg b "${3:-}" \
        '{program: $program, global: 1, args: [{length: 1, out: true}, ($a, $b | {data: (explode + [0])})]}')"
}
