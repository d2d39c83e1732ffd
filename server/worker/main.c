/* telecl-worker: the one process that loads OpenCL.
 *
 * The daemon starts one for each session, and others that only compile. A kernel on a CPU device is native code in
 * this process, so it enters its sandbox before it loads a driver, holds no secret, and is ended with SIGKILL. */
#include "server/worker/builder.h"
#include "server/worker/device.h"
#include "server/worker/printer.h"
#include "server/worker/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

static _Noreturn void give_up(int exit_status, const char *why)
{
    fprintf(stderr, "%s\n", why);
    _exit(exit_status);
}

static struct ledger *map_ledger(void)
{
    void *page = mmap(NULL, sizeof(struct ledger), PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_FD_LEDGER, 0);

    if (page == MAP_FAILED)
        give_up(WORKER_EXIT_SETUP, "telecl-worker is started by telecld");
    close_range(WORKER_FD_LEDGER, ~0U, 0);
    for (int fd = WORKER_FD_COMMANDS; fd < WORKER_FD_LEDGER; fd++)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return page;
}

int main(int argc, char **argv)
{
    static struct worker worker;
    struct failure failure;

    if (argc < 2)
        give_up(WORKER_EXIT_SETUP, "telecl-worker is started by telecld");
    worker.ledger = map_ledger();
    setenv("POCL_CACHE_DIR", argv[1], true);
    setenv("CUDA_CACHE_PATH", argv[1], true);
    /* Staging memory and temporaries come and go by the megabyte: keep their pages instead of faulting them in anew. */
    mallopt(M_MMAP_THRESHOLD, 16 * MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);

    worker.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (worker.bell < 0 || !printer_open())
        give_up(WORKER_EXIT_SETUP, strerror(errno));
    if (sandbox_enter(worker.ledger, argv[1], argv + 2, &failure))
        give_up(WORKER_EXIT_SANDBOX, failure.detail);
    /* The driver's threads inherit this, and then do not take the core of the thread that wakes them while it holds
     * their lock. That saves PoCL half of its context switches. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    if (devices_discover(&worker, &failure) || builder_start(&worker, &failure))
        give_up(WORKER_EXIT_SETUP, failure.detail);
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    executor_run(&worker);
}
