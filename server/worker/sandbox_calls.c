/* The system calls that a worker may make, as a seccomp filter. Every other one fails as unimplemented, which is the
 * answer that libraries know how to do without. Runs before any other thread exists. */
#include "proto/containers.h"
#include "proto/descriptors.h"
#include "server/worker/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* Landlock decides which files these reach. It does not guard modes, owners, times or attributes, so the calls that
 * change those are missing. */
static const char FREE_CALLS[] =
    "read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2 flock fsync fdatasync "
    "stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents64 "
    "getcwd mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fadvise64 umask "
    "brk mmap munmap mremap mprotect madvise mincore msync mlock munlock mbind get_mempolicy set_mempolicy membarrier "
    "futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity sched_getparam "
    "sched_getscheduler sched_get_priority_min sched_get_priority_max getcpu getpriority "
    "poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 "
    "nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname "
    "getrandom getpid getppid gettid getuid geteuid getgid getegid getresuid getresgid getgroups getpgrp "
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait sigaltstack restart_syscall alarm "
    "recvfrom recvmsg shutdown getsockname getsockopt execve wait4 waitid exit exit_group";

#define ALLOW_IF(call, comparison) seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(call), 1, comparison)
#define IS(argument, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, (scmp_datum_t)(value))
#define HAS(argument, mask, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value)

static int allow_free_calls(scmp_filter_ctx filter)
{
    char names[sizeof FREE_CALLS], *rest = memcpy(names, FREE_CALLS, sizeof names);
    int error = 0;

    for (const char *name; !error && (name = strsep(&rest, " "));)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name), 0);
    return error;
}

static int allow_descriptors(scmp_filter_ctx filter)
{
    /* F_SETOWN and the sockets' ioctls to the same end would let a descriptor signal another process. */
    static const int controls[] = {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL,
                                   F_SETFL, F_GETLK,         F_SETLK, F_SETLKW};
    /* The second byte of an ioctl names its driver: NVIDIA's memory manager, NVIDIA, AMD, DRM. */
    static const unsigned drivers[] = {0, 'F', 'K', 'd'};
    int error = 0;

    for (size_t i = 0; i < COUNT_OF(controls); i++)
        error |= ALLOW_IF(fcntl, IS(1, controls[i]));
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        error |= ALLOW_IF(ioctl, HAS(1, 0xff00, drivers[i] << 8));
    /* Before ABI 3, Landlock lets a file that may be read be truncated by opening it. */
    error |= ALLOW_IF(openat, HAS(2, O_TRUNC, 0)) | ALLOW_IF(open, HAS(1, O_TRUNC, 0));
    error |= ALLOW_IF(openat, HAS(2, O_ACCMODE, O_WRONLY)) | ALLOW_IF(open, HAS(1, O_ACCMODE, O_WRONLY));
    error |= ALLOW_IF(openat, HAS(2, O_ACCMODE, O_RDWR)) | ALLOW_IF(open, HAS(1, O_ACCMODE, O_RDWR));
    /* MSG_FASTOPEN connects. */
    error |= ALLOW_IF(sendmsg, HAS(2, MSG_FASTOPEN, 0)) | ALLOW_IF(sendto, HAS(3, MSG_FASTOPEN, 0));
    return error ? -EINVAL : 0;
}

static int allow_own_process(scmp_filter_ctx filter)
{
    const unsigned namespaces = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER |
                                CLONE_NEWPID | CLONE_NEWNET | CLONE_PARENT;
    pid_t self = getpid();
    int error = ALLOW_IF(kill, IS(0, self)) | ALLOW_IF(tgkill, IS(0, self)) | ALLOW_IF(prlimit64, IS(0, 0)) |
                ALLOW_IF(sched_setscheduler, IS(0, 0)) | ALLOW_IF(prctl, IS(0, PR_SET_NAME)) |
                ALLOW_IF(prctl, IS(0, PR_GET_NAME));

    /* The daemon counts a worker's threads and processes, so it has a say in each new one. */
    error |= seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(clone), 1, HAS(0, namespaces, 0)) |
             seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(vfork), 0);

    return error ? -EINVAL : 0;
}

/* ld marks its output executable, PoCL's cache dates its files, and drivers pin their threads. None of them needs
 * the change to happen. */
static int pretend_to_comply(scmp_filter_ctx filter)
{
    static const int calls[] = {SCMP_SYS(chmod), SCMP_SYS(fchmod), SCMP_SYS(fchmodat), SCMP_SYS(utimensat),
                                SCMP_SYS(sched_setaffinity)};
    int error = 0;

    for (size_t i = 0; !error && i < COUNT_OF(calls); i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), calls[i], 0);
    return error;
}

static int hand_over_listener(scmp_filter_ctx filter)
{
    int listener = seccomp_notify_fd(filter);

    return listener >= 0 && descriptor_send(WORKER_FD_STREAMS, listener) && close(listener) == 0 ? 0 : -EBADF;
}

int sandbox_system_calls(void)
{
    static int (*const steps[])(scmp_filter_ctx) = {allow_free_calls,  allow_descriptors, allow_own_process,
                                                    pretend_to_comply, seccomp_load,      hand_over_listener};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int error = filter ? 0 : -ENOMEM;

    for (size_t i = 0; !error && i < COUNT_OF(steps); i++)
        error = steps[i](filter);
    seccomp_release(filter);
    return error;
}
