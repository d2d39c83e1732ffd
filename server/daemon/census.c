/* Reads /proc. Any thread. */
#include "server/daemon/census.h"

#include "proto/bounds.h"
#include "proto/clock.h"
#include "server/daemon/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct page {
    char text[4 * KIB];
};

static void read_page(pid_t pid, const char *name, struct page *page)
{
    snprintf(page->text, sizeof page->text, "/proc/%d/%s", pid, name);
    int fd = open(page->text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, page->text, sizeof page->text - 1);

    page->text[size > 0 ? size : 0] = '\0';
    if (fd >= 0)
        close(fd);
}

/* A label starts with a line break, which a process cannot put in its name. */
static uint64_t number_after(const struct page *page, const char *label)
{
    const char *found = strstr(page->text, label);

    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* The files behind standard output and standard error have no name either, and have limits of their own. */
static void count_nameless(pid_t pid, struct census *census)
{
    enum { STAT_BLOCK = 512 };
    DIR *folder = opendir(path_format("/proc/%d/fd", pid).text);
    struct stat status;

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strtol(entry->d_name, NULL, 10) > STDERR_FILENO && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
            !status.st_nlink)
            census->nameless += (uint64_t)status.st_blocks * STAT_BLOCK;
    if (folder)
        closedir(folder);
}

static void count(pid_t pid, struct census *census)
{
    struct page page;

    read_page(pid, "status", &page);
    uint64_t tasks = number_after(&page, "\nThreads:");
    census->processes++;
    census->tasks += tasks;
    census->memory +=
        KIB * (number_after(&page, "\nVmRSS:") + number_after(&page, "\nVmSwap:") + number_after(&page, "\nVmPTE:"));
    /* A process that has ended its first thread alone no longer shows its memory. */
    if (tasks > 1 && strstr(page.text, "\nState:\tZ"))
        census->memory += UINT64_C(1) << 50;
    count_nameless(pid, census);
}

struct census census_take(pid_t worker, bool whole_group)
{
    DIR *folder = whole_group ? opendir("/proc") : NULL;
    struct census census = {0};

    count(worker, &census);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid && pid != worker && getpgid(pid) == worker)
            count(pid, &census);
    }
    if (folder)
        closedir(folder);
    return census;
}

int64_t census_processor_ns(pid_t worker)
{
    struct timespec time = {0};
    clockid_t clock;

    if (clock_getcpuclockid(worker, &clock) == 0)
        clock_gettime(clock, &time);
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}
