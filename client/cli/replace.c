/* Writes files in one step. */
#include "client/cli/replace.h"

#include "client/cli/report.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static _Noreturn void die_of_file(enum outcome outcome, const char *path)
{
    die(outcome, "cannot write %s: %s", path, strerror(errno));
}

void replacement_check(const char *path)
{
    struct stat status;
    char *copy = allocated(strdup(path));
    bool exists = stat(path, &status) == 0;

    errno = EISDIR;
    if (exists ? S_ISDIR(status.st_mode) || access(path, W_OK) : access(dirname(copy), W_OK | X_OK))
        die_of_file(OUTCOME_USAGE, path);
    free(copy);
}

struct replacement replacement_open(const char *path, mode_t mode)
{
    struct replacement replacement = {.path = realpath(path, NULL)};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    mode_t mask = umask(0);

    umask(mask);
    if (!replacement.path)
        replacement.path = allocated(strdup(path));
    if (exists && (!S_ISREG(status.st_mode) || strncmp(path, "/dev/", strlen("/dev/")) == 0)) {
        replacement.stream = fopen(path, "ae");
    } else {
        replacement.temporary = text_of("%s.XXXXXX", replacement.path);
        int file = mkstemp(replacement.temporary);
        if (file >= 0 && fchmod(file, exists ? status.st_mode & ACCESSPERMS : mode & ~mask) == 0)
            replacement.stream = fdopen(file, "w");
    }
    if (!replacement.stream)
        die_of_file(OUTCOME_FAILED, path);
    return replacement;
}

void replacement_commit(struct replacement *replacement)
{
    bool damaged = ferror(replacement->stream);

    if (fclose(replacement->stream) || damaged ||
        (replacement->temporary && rename(replacement->temporary, replacement->path))) {
        int error = errno;
        if (replacement->temporary)
            unlink(replacement->temporary);
        errno = error;
        die_of_file(OUTCOME_FAILED, replacement->path);
    }
    free(replacement->path);
    free(replacement->temporary);
}
