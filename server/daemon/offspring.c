/* A worker's seccomp filter asks the daemon about each clone. RLIMIT_NPROC would not do: all workers have one user,
 * so one could use up the others' share. A thread of its own for each worker. */
#include "server/daemon/offspring.h"

#include "proto/descriptors.h"
#include "server/daemon/census.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* A driver has a thread for each core and CPU device, and some of its own. */
enum { OWN_TASKS = 64, TASKS_PER_CORE = 4 };

/* Returns false once the worker is gone. */
static bool await_input(const struct process *process, int fd)
{
    struct pollfd watched[] = {{fd, POLLIN}, {process->channels.cache, POLLRDHUP}};

    while (poll(watched, COUNT_OF(watched), -1) < 0)
        continue;
    return watched[0].revents & POLLIN && !watched[1].revents;
}

/* Ends are not reported, so the tasks are counted afresh whenever the allowance has run out. */
static void permit_clones(struct process *process, int listener)
{
    uint64_t limit = OWN_TASKS + TASKS_PER_CORE * (uint64_t)get_nprocs_conf(), tasks = 1;

    while (await_input(process, listener)) {
        struct seccomp_notif request = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request))
            continue;
        if (tasks >= limit && (tasks = census_take(process->pid, true).tasks) >= limit) {
            process_stop(process, STATUS_LIMIT_EXCEEDED,
                         "the worker started more than %" PRIu64 " threads and processes", limit);
            return;
        }
        tasks++;
        process->clones++;
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
              &(struct seccomp_notif_resp){.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
    }
}

static void *offspring_main(void *argument)
{
    struct process *process = argument;
    int listener = await_input(process, process->channels.streams) ? descriptor_receive(process->channels.streams) : -1;

    if (listener >= 0) {
        permit_clones(process, listener);
        close(listener);
    }
    return NULL;
}

/* A parent-death signal does not pass to a worker's children. But when one end of this pipe closes, as it does
 * however the daemon ends, the other signals its owner: the worker's whole process group. */
static bool tether(int ends[2], pid_t group)
{
    bool tied = pipe2(ends, O_CLOEXEC) == 0;

    for (int i = 0; tied && i < 2; i++)
        tied = !fcntl(ends[i], F_SETOWN, -group) && !fcntl(ends[i], F_SETSIG, SIGKILL) &&
               !fcntl(ends[i], F_SETFL, O_ASYNC);
    return tied;
}

void offspring_guard(struct offspring *offspring, struct process *process)
{
    *offspring = (struct offspring){.tether = {-1, -1}};
    if (!process->pid)
        return;
    int error = tether(offspring->tether, process->pid)
                    ? pthread_create(&offspring->thread, NULL, offspring_main, process)
                    : errno;
    offspring->has_thread = !error;
    if (error)
        process_stop(process, STATUS_UNAVAILABLE, "a worker could not start: %s", strerror(error));
}

void offspring_release(struct offspring *offspring)
{
    if (offspring->has_thread)
        pthread_join(offspring->thread, NULL);
    for (int i = 0; i < 2; i++)
        if (offspring->tether[i] >= 0)
            close(offspring->tether[i]);
}
