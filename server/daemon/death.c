/* Why workers end. Any thread. */
#include "server/daemon/death.h"

#include "proto/ledger.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KILLED "the worker was killed, or broke its link to the server"

enum death death_of(const struct failure *cause)
{
    switch (cause->status) {
    case STATUS_SESSION_ENDED:
        return strcmp(cause->detail, KILLED) == 0 ? DEATH_KILLED : DEATH_ENDED;
    case STATUS_SESSION_EXPIRED:
        return DEATH_EXPIRED;
    case STATUS_KERNEL_CRASHED:
        return DEATH_CRASHED;
    case STATUS_KERNEL_TIMEOUT:
        return DEATH_KERNEL_TIMEOUT;
    case STATUS_BUILD_TIMEOUT:
        return DEATH_BUILD_TIMEOUT;
    case STATUS_LIMIT_EXCEEDED:
        return DEATH_LIMIT;
    default:
        return DEATH_FAILED;
    }
}

const char *death_name(enum death death)
{
    static const char *const names[DEATH_COUNT] = {
        [DEATH_ENDED] = "ended",
        [DEATH_EXPIRED] = "expired",
        [DEATH_CRASHED] = "crashed",
        [DEATH_KILLED] = "killed",
        [DEATH_KERNEL_TIMEOUT] = "kernel_timeout",
        [DEATH_BUILD_TIMEOUT] = "build_timeout",
        [DEATH_LIMIT] = "limit",
        [DEATH_FAILED] = "failed",
    };

    return names[death];
}

/* The last line that the worker wrote to standard error. */
static const char *last_line(int file, char *room, size_t size)
{
    off_t end = lseek(file, 0, SEEK_CUR), start = end >= (off_t)size ? end - (off_t)size + 1 : 0;
    ssize_t length = end < 0 ? 0 : pread(file, room, (size_t)(end - start), start);

    while (length > 0 && room[length - 1] == '\n')
        length--;
    room[length > 0 ? length : 0] = '\0';
    return strrchr(room, '\n') ? strrchr(room, '\n') + 1 : room;
}

void death_explain(const siginfo_t *exit, int last_words, bool was_compiler, struct failure *cause)
{
    char room[256];
    const char *words = last_line(last_words, room, sizeof room), *colon = words[0] ? ": " : "";
    bool signalled = exit->si_code != CLD_EXITED;
    const char *who = was_compiler ? "the compiler" : "a kernel or its driver";

    if (signalled && exit->si_status == SIGKILL)
        fail(cause, STATUS_SESSION_ENDED, KILLED);
    else if (signalled)
        fail(cause, STATUS_KERNEL_CRASHED, "%s crashed with SIG%s (%s)%s%s", who, sigabbrev_np(exit->si_status),
             sigdescr_np(exit->si_status), exit->si_status == SIGABRT ? colon : "",
             exit->si_status == SIGABRT ? words : "");
    else if (exit->si_status == WORKER_EXIT_SANDBOX)
        fail(cause, STATUS_UNAVAILABLE, "workers cannot be sandboxed: %s; --no-sandbox runs them without", words);
    else if (exit->si_status == WORKER_EXIT_SETUP || exit->si_status == WORKER_EXIT_LOADER)
        fail(cause, STATUS_UNAVAILABLE, "a worker could not start: %s", words);
    else if (exit->si_status == EXIT_SUCCESS)
        fail(cause, STATUS_SESSION_ENDED, "the session's client ended it");
    else
        fail(cause, STATUS_KERNEL_CRASHED, "%s crashed%s%s", who, colon, words);
}
