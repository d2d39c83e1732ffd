/* Collects what kernels print. Executor's thread. */
#include "server/worker/printer.h"

#include "server/worker/operation.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const char CUT_NOTE[] = "\n[telecl: further output was dropped]\n";

enum {
    /* A page short of the limit leaves room for the note. */
    MOST_TEXT = BOUND_PRINTF - 4 * KIB,
    /* A write that does not fit is lost whole, so the file takes one more of a driver's buffers. */
    FILE_SIZE = 2 * BOUND_PRINTF,
};

/* Threads that write to a memfd's own descriptor at once overwrite each other. Linux locks the position only of one
 * that has been opened by name. */
bool printer_open(void)
{
    int file = memfd_create("printf", MFD_ALLOW_SEALING);
    char name[32];

    if (file < 0 || ftruncate(file, FILE_SIZE) || fcntl(file, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SEAL))
        return false;
    snprintf(name, sizeof name, "/proc/self/fd/%d", file);
    int fd = open(name, O_RDWR);
    return fd >= 0 && dup2(fd, STDOUT_FILENO) >= 0 && close(fd) == 0 && close(file) == 0;
}

cl_int printer_prepare(struct call *call, bool alone)
{
    const struct operation *last = call->worker->last_printing;
    cl_int status = CL_SUCCESS;

    call->operation->prints = true;
    if (!alone)
        return CL_SUCCESS;
    if (last && last->queue->context == call->queue->context && call_wait_for(call, last->gate))
        return call->failure.status;
    call->operation->gate = clCreateUserEvent(call->queue->context->handle, &status);
    return call_driver(call, status, "make a user event");
}

void printer_expect(struct worker *worker, struct operation *operation)
{
    if (operation->gate)
        worker->last_printing = operation;
    else
        worker->mixed_printing_count++;
}

void printer_collect(struct worker *worker, const struct operation *operation, struct bytes *out)
{
    fflush(stdout);
    off_t end = lseek(STDOUT_FILENO, 0, SEEK_CUR);
    size_t size = end > (off_t)worker->printed_offset && end <= FILE_SIZE ? (size_t)end - worker->printed_offset : 0;

    size_t kept = size > MOST_TEXT ? MOST_TEXT : size;
    uint8_t *place = size ? bytes_reserve(out, kept) : NULL;

    if (place && pread(STDOUT_FILENO, place, kept, (off_t)worker->printed_offset) == (ssize_t)kept)
        out->size += kept;
    if (size && end > MOST_TEXT)
        bytes_add_text(out, CUT_NOTE);
    worker->printed_offset += size;

    if (worker->last_printing == operation)
        worker->last_printing = NULL;
    worker->mixed_printing_count -= !operation->gate;
    /* No kernel is writing now if the others in flight wait at this one's gate, or there are none. */
    if (!worker->mixed_printing_count && (operation->gate || !worker->last_printing) && worker->printed_offset) {
        lseek(STDOUT_FILENO, 0, SEEK_SET);
        worker->printed_offset = 0;
    }
}
