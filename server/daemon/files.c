/* Files and folders. Any thread. */
#include "server/daemon/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST = 64, LEAST_FOOTPRINT = 4096, STAT_BLOCK = 512 };

struct path path_format(const char *format, ...)
{
    struct path path;
    va_list arguments;

    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(arguments);
    return path;
}

bool files_make_folder(const char *path, mode_t mode)
{
    struct path above = path_format("%s", path);

    for (char *slash = above.text; *slash && (slash = strchr(slash + 1, '/')) && slash[1]; *slash = '/') {
        *slash = '\0';
        mkdir(above.text, S_IRWXU);
    }
    if (mkdir(path, mode) == 0)
        return chmod(path, mode) == 0;
    return errno == EEXIST;
}

bool files_replace(const char *path, struct slice contents, bool durable)
{
    struct path temporary = path_format("%s.XXXXXX", path);
    int fd = mkostemp(temporary.text, O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

    if (!file)
        return false;
    bool written = fwrite(contents.data, 1, contents.size, file) == contents.size && fflush(file) == 0 &&
                   (!durable || fsync(fd) == 0);
    if (fclose(file) == 0 && written && rename(temporary.text, path) == 0)
        return true;
    int error = errno;
    unlink(temporary.text);
    errno = error;
    return false;
}

static DIR *open_folder(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    return fd < 0 ? NULL : fdopendir(fd);
}

static const char *next_name(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

/* What lies too deep is moved to the top, for the next round. Returns whether any was. */
static bool empty_below(int top, DIR *folder, int depth)
{
    bool moved = false;

    for (const char *name; (name = next_name(folder));) {
        char other_name[32];

        if (unlinkat(dirfd(folder), name, 0) == 0 || errno != EISDIR)
            continue;
        fchmodat(dirfd(folder), name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
        if (depth == DEEPEST) {
            snprintf(other_name, sizeof other_name, "%08x%08x", arc4random(), arc4random());
            moved |= renameat(dirfd(folder), name, top, other_name) == 0;
            continue;
        }
        DIR *below = open_folder(dirfd(folder), name);
        if (below) {
            moved |= empty_below(top, below, depth + 1);
            closedir(below);
        }
        unlinkat(dirfd(folder), name, AT_REMOVEDIR);
    }
    return moved;
}

void files_empty_folder(const char *path)
{
    DIR *folder = open_folder(AT_FDCWD, path);

    if (!folder)
        return;
    while (empty_below(dirfd(folder), folder, 0))
        rewinddir(folder);
    closedir(folder);
}

void files_remove_folder(const char *path)
{
    files_empty_folder(path);
    rmdir(path);
}

static uint64_t measure_below(int parent, const char *folder_name, int depth)
{
    DIR *folder = depth < DEEPEST ? open_folder(parent, folder_name) : NULL;
    uint64_t total = 0;
    struct stat status;

    if (!folder)
        return depth == DEEPEST || errno == EACCES ? UINT64_MAX : 0;
    for (const char *name; total != UINT64_MAX && (name = next_name(folder));) {
        if (fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        uint64_t size = (uint64_t)status.st_blocks * STAT_BLOCK;
        if (S_ISDIR(status.st_mode))
            size = measure_below(dirfd(folder), name, depth + 1);
        if (__builtin_add_overflow(total, size > LEAST_FOOTPRINT ? size : LEAST_FOOTPRINT, &total))
            total = UINT64_MAX;
    }
    closedir(folder);
    return total;
}

uint64_t files_measure_folder(const char *path)
{
    return measure_below(AT_FDCWD, path, 0);
}
