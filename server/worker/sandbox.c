/* Takes a worker's rights away, in the one order that works. Runs before any other thread exists. */
#include "server/worker/sandbox.h"
#include "proto/bounds.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    return syscall(SYS_capset, &header, none) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

static bool become(uid_t user, gid_t group)
{
    return !user ||
           (setgroups(0, NULL) == 0 && setresgid(group, group, group) == 0 && setresuid(user, user, user) == 0);
}

/* When the machine runs out of memory, a worker should go before the daemon or anything else. */
static void volunteer_for_oom(void)
{
    FILE *file = fopen("/proc/self/oom_score_adj", "we");

    if (file) {
        fputs("1000", file);
        fclose(file);
    }
}

/* The daemon looks at memory and files only from time to time. */
static void limit_resources(const struct ledger *ledger)
{
    enum { MOST_DESCRIPTORS = 1024 };
    /* The file behind printf must fit, and the daemon must see that the limit has been passed. */
    rlim_t largest = ledger->largest_file + 2 * (rlim_t)BOUND_PRINTF;

    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){MOST_DESCRIPTORS, MOST_DESCRIPTORS});
    if (ledger->largest_file)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){largest, largest});
}

cl_int sandbox_enter(const struct ledger *ledger, const char *cache, char *const *driver_paths, struct failure *failure)
{
    int ruleset = ledger->sandboxed ? sandbox_files(cache, driver_paths) : -1;

    if (ledger->sandboxed && ruleset < 0)
        return fail(failure, STATUS_UNAVAILABLE, "the kernel does not provide Landlock: %s", strerror(errno));
    volunteer_for_oom();
    limit_resources(ledger);
    /* A change of user clears the parent-death signal, so that comes after it. */
    if (!become(ledger->user, ledger->group) || !drop_capabilities() || prctl(PR_SET_PDEATHSIG, SIGKILL))
        return fail(failure, STATUS_UNAVAILABLE, "cannot give up privileges: %s", strerror(errno));
    if (!ledger->sandboxed)
        return CL_SUCCESS;
    if (syscall(SYS_landlock_restrict_self, ruleset, 0) || close(ruleset))
        return fail(failure, STATUS_UNAVAILABLE, "cannot enter the Landlock rules: %s", strerror(errno));
    int error = sandbox_system_calls();
    return error ? fail(failure, STATUS_UNAVAILABLE, "cannot install the seccomp filter: %s", strerror(-error))
                 : CL_SUCCESS;
}
