/* Starts a worker. Any thread. */
#include "server/daemon/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LAST_WORDS_SIZE = 64 * KIB, MOST_VARIABLES = 256, MOST_DRIVER_PATHS = 32, SOCKET_BUFFER = 2 * MIB };

/* What drivers and sanitizers read. TELECL_URL is not among them, so telecl's own ICD stays silent in a worker. */
static const char PASSED_VARIABLES[] = "@(LD_LIBRARY_PATH|OCL_ICD_*|OPENCL_VENDOR_PATH|POCL_*|CUDA_*|NVIDIA_*_DEVICES|"
                                       "ROCR_*|HSA_*|HIP_*|GPU_*|RUSTICL_*|NEO*|?SAN_OPTIONS|UBSAN_OPTIONS)=*";

/* Moves a descriptor past the numbers that the worker's will have, so that placing one cannot close another. */
static int move_up(int fd)
{
    int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, WORKER_FD_END);

    if (fd >= 0)
        close(fd);
    return moved;
}

bool spawn_socket_pair(int type, int ends[2])
{
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends))
        return false;
    for (int i = 0; i < 2; i++)
        setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BUFFER}, sizeof(int));
    return true;
}

static bool open_channel(int type, int *ours, int *theirs)
{
    int ends[2];

    if (!spawn_socket_pair(type, ends))
        return false;
    *ours = ends[0];
    *theirs = move_up(ends[1]);
    return *theirs >= 0;
}

/* A file in memory whose size the worker cannot change. */
static bool open_fixed_file(const char *name, size_t size, int *fd)
{
    *fd = move_up(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
    return *fd >= 0 && ftruncate(*fd, (off_t)size) == 0 &&
           fcntl(*fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) == 0;
}

static bool open_ledger(struct process *process, int *fd)
{
    const struct daemon *daemon = process->daemon;
    const struct token_limits *limits = &process->token->limits;

    if (!open_fixed_file("ledger", sizeof *process->ledger, fd))
        return false;
    void *page = mmap(NULL, sizeof *process->ledger, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (page == MAP_FAILED)
        return false;
    process->ledger = page;
    *process->ledger = (struct ledger){
        .memory_limit = stricter_limit(limits->memory, daemon->options.session_memory),
        .devices = limits->devices ? limits->devices : UINT64_MAX,
        .largest_file = daemon->options.scratch_size,
        .user = daemon->worker_user,
        .group = daemon->worker_group,
        .sandboxed = !daemon->options.no_sandbox,
    };
    return true;
}

int spawn_prepare(struct process *process, struct spawn *spawn)
{
    struct channels *channels = &process->channels;
    int *fds = spawn->fds;

    *channels = (struct channels){-1, -1, -1, -1};
    for (int i = 0; i < WORKER_FD_END; i++)
        fds[i] = -1;
    bool opened = open_channel(SOCK_STREAM, &channels->commands, &fds[WORKER_FD_COMMANDS]) &&
                  open_channel(SOCK_STREAM, &channels->cache, &fds[WORKER_FD_CACHE]) &&
                  open_channel(SOCK_SEQPACKET, &channels->streams, &fds[WORKER_FD_STREAMS]) &&
                  open_fixed_file("stderr", LAST_WORDS_SIZE, &channels->last_words) &&
                  open_ledger(process, &fds[WORKER_FD_LEDGER]);
    return opened ? 0 : errno;
}

void spawn_close(struct spawn *spawn)
{
    for (int i = 0; i < WORKER_FD_END; i++)
        if (spawn->fds[i] >= 0)
            close(spawn->fds[i]);
}

void spawn_close_channels(struct channels *channels)
{
    const int fds[] = {channels->commands, channels->cache, channels->streams, channels->last_words};

    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static bool make_worker_folder(const struct daemon *daemon, const char *path)
{
    return files_make_folder(path, S_IRWXU) &&
           (!daemon->worker_user || chown(path, daemon->worker_user, daemon->worker_group) == 0);
}

/* Makes the worker's folders, and gives the path from its current one to its driver's cache. */
static bool make_folders(const struct process *process, struct path *current, struct path *cache)
{
    const struct daemon *daemon = process->daemon;
    struct path cache_folder = path_format("%s/cache", process->scratch.text);

    *current = path_format("%s/work", process->scratch.text);
    *cache = path_format("../cache");
    if (process->shelf) {
        cache_folder = process->shelf->folder;
        *cache = path_format("../../..%s", cache_folder.text + strlen(daemon->scratch.text));
    }
    return files_make_folder(process->scratch.text, S_IRWXU | S_IXGRP | S_IXOTH) &&
           make_worker_folder(daemon, current->text) && make_worker_folder(daemon, cache_folder.text);
}

static void choose_environment(const struct process *process, char **variables)
{
    static char path[] = "PATH=/usr/bin:/bin", no_cuda_cache[] = "CUDA_CACHE_DISABLE=1";
    size_t count = 0;

    variables[count++] = path;
    /* That cache does not notice a change in a header. */
    if (process->role == ROLE_COMPILER)
        variables[count++] = no_cuda_cache;
    for (char **variable = environ; *variable && count < MOST_VARIABLES - 1; variable++)
        if (fnmatch(PASSED_VARIABLES, *variable, FNM_EXTMATCH) == 0)
            variables[count++] = *variable;
    variables[count] = NULL;
}

static int start(const struct process *process, const struct spawn *spawn, const char *folder, char **arguments,
                 pid_t *pid)
{
    char *variables[MOST_VARIABLES];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    choose_environment(process, variables);
    sigemptyset(&none);

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_addchdir_np(&actions, folder) |
                posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) |
                posix_spawn_file_actions_adddup2(&actions, process->channels.last_words, STDOUT_FILENO) |
                posix_spawn_file_actions_adddup2(&actions, process->channels.last_words, STDERR_FILENO);
    for (int fd = WORKER_FD_COMMANDS; fd < WORKER_FD_END; fd++)
        error |= posix_spawn_file_actions_adddup2(&actions, spawn->fds[fd], fd);
    error = error ? ENOMEM
                  : posix_spawn(pid, process->daemon->worker_program.text, &actions, &attributes, arguments, variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

int spawn_run(const struct process *process, const struct spawn *spawn, pid_t *pid)
{
    const char *driver_path = process->daemon->options.driver_path;
    struct path current, cache, paths = path_format("%s", driver_path ? driver_path : "");
    char name[] = "telecl-worker", *arguments[MOST_DRIVER_PATHS + 3] = {name, cache.text}, *rest = paths.text;

    if (!make_folders(process, &current, &cache))
        return errno;
    for (size_t i = 0; driver_path && i < MOST_DRIVER_PATHS; i++)
        arguments[2 + i] = strsep(&rest, ":");
    return start(process, spawn, current.text, arguments, pid);
}
