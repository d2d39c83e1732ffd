/* Checks the workers' limits. Main thread. */
#include "server/daemon/warden.h"

#include "server/daemon/process.h"

static void check_kernel_time(struct process *process, int64_t now_ns)
{
    int64_t limit_ns = (int64_t)stricter_limit((uint64_t)process->token->limits.kernel_timeout_ns,
                                               (uint64_t)process->daemon->options.kernel_timeout_ns);
    int64_t started_ns = process->ledger->kernel_started_ns;

    if (limit_ns && started_ns && started_ns < now_ns - limit_ns)
        process_stop(process, STATUS_KERNEL_TIMEOUT, "a kernel ran for longer than the limit of %g seconds",
                     (double)limit_ns / (double)SECOND_NS);
}

static void inspect(struct process *process, void *context)
{
    (void)context;
    if (process->token->revoked)
        process_stop(process, STATUS_SESSION_ENDED, "its token was revoked");
    check_kernel_time(process, clock_now_ns());
}

void warden_patrol(struct daemon *daemon)
{
    processes_visit(daemon, inspect, NULL);
}
