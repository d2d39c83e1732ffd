/* Starts and stops the daemon's parts. Main thread. */
#include "server/daemon/daemon.h"

#include "proto/local.h"
#include "server/daemon/cache.h"
#include "server/daemon/health.h"
#include "server/daemon/pool.h"
#include "server/daemon/sessions.h"
#include "server/daemon/warden.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <malloc.h>
#include <pwd.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_WORKER_PATIENCE_NS (60 * SECOND_NS)

static cl_int open_state(struct daemon *daemon, struct failure *failure)
{
    struct bytes chosen = {0};

    bytes_add_text(&chosen, daemon->options.state_dir);
    if (!chosen.size && !local_state_folder(&chosen))
        return fail(failure, STATUS_BAD_REQUEST, "HOME is not set, so --state-dir is needed");
    struct path path = path_format("%s", bytes_text(&chosen));
    bytes_free(&chosen);
    if (!files_make_folder(path.text, S_IRWXU) || !realpath(path.text, daemon->state.text))
        return fail(failure, STATUS_INTERNAL, "cannot use the state folder %s: %s", path.text, strerror(errno));

    /* The lock lasts as long as the process. */
    int lock = open(path_format("%s/lock", daemon->state.text).text, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (lock < 0)
        return fail(failure, STATUS_INTERNAL, "cannot write in the state folder %s: %s", path.text, strerror(errno));
    if (flock(lock, LOCK_EX | LOCK_NB))
        return fail(failure, STATUS_BUSY, "another telecld uses %s; give this one its own --state-dir", path.text);
    return CL_SUCCESS;
}

/* The worker lies beside the daemon in a build tree, and at a fixed distance in an installed one. */
static cl_int find_worker(struct daemon *daemon, struct failure *failure)
{
    static const char *const places[] = {"telecl-worker", "../libexec/telecl/telecl-worker"};
    struct path self = {""};

    const char *folder = realpath("/proc/self/exe", self.text) ? dirname(self.text) : ".";
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        daemon->worker_program = path_format("%s/%s", folder, places[i]);
        if (access(daemon->worker_program.text, X_OK) == 0)
            return CL_SUCCESS;
    }
    return fail(failure, STATUS_INTERNAL, "%s is missing", daemon->worker_program.text);
}

static cl_int find_worker_user(struct daemon *daemon, struct failure *failure)
{
    if (geteuid() != 0)
        return CL_SUCCESS;
    const struct passwd *user = getpwnam(daemon->options.worker_user);
    if (!user)
        return fail(failure, STATUS_BAD_REQUEST, "--worker-user: there is no user \"%s\"", daemon->options.worker_user);
    daemon->worker_user = user->pw_uid;
    daemon->worker_group = user->pw_gid;
    return CL_SUCCESS;
}

static cl_int learn_devices(struct daemon *daemon, struct failure *failure)
{
    struct process *process = process_start(daemon, tokens_admin(daemon->tokens), ROLE_SESSION, failure);

    if (!process)
        return failure->status;
    cl_int status = process_call(process, (struct submission){COMMAND_OF(devices_list, 0)},
                                 clock_deadline(FIRST_WORKER_PATIENCE_NS), &daemon->device_list, failure);

    if (status) {
        process_discard(process);
        return status;
    }
    struct slice list = slice_of(&daemon->device_list);
    while (daemon->device_count < BOUND_DEVICES &&
           codec_next(&list, device_info_shape(), &daemon->devices[daemon->device_count]))
        daemon->device_count++;
    pool_adopt(daemon->pool, process);
    return CL_SUCCESS;
}

cl_int daemon_start(struct daemon *daemon, struct failure *failure)
{
    cpu_set_t cores;

    daemon->cores = sched_getaffinity(0, sizeof cores, &cores) ? CPU_SETSIZE : (unsigned)CPU_COUNT(&cores);
    if (open_state(daemon, failure) || find_worker(daemon, failure) || find_worker_user(daemon, failure) ||
        tokens_open(daemon, failure) || cache_open(daemon, failure) || scratch_open(daemon, failure) ||
        processes_open(daemon, failure) || sessions_open(daemon, failure) || pool_open(daemon, failure) ||
        learn_devices(daemon, failure) || health_open(daemon, failure))
        return failure->status;
    return CL_SUCCESS;
}

void daemon_tick(struct daemon *daemon)
{
    enum { TICKS_PER_TRIM = 1000 / DAEMON_TICK_MS };
    static unsigned ticks;

    /* What a crowd or a large request has freed goes back to the system. */
    if (++ticks % TICKS_PER_TRIM == 0)
        malloc_trim(0);
    tokens_refresh(daemon->tokens);
    warden_patrol(daemon);
    sessions_sweep(daemon);
    pool_tend(daemon->pool);
    scratch_sweep(daemon);
}

void daemon_stop(struct daemon *daemon)
{
    daemon->draining = true;
    sessions_end_all(daemon);
    pool_close(daemon->pool);
    processes_close(daemon);
    health_close(daemon->health);
}
