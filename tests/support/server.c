/* Starts and stops servers for tests. */
#include "tests/support/server.h"

#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_OPTIONS = 32 };

static void must(bool done, const char *what)
{
    if (done)
        return;
    perror(what);
    exit(EXIT_FAILURE);
}

const char *test_build_path(const char *name)
{
    static char path[2 * PATH_MAX], build[PATH_MAX];

    must(build[0] || realpath(getenv("TELECL_BUILD") ? getenv("TELECL_BUILD") : ".", build), "TELECL_BUILD");
    snprintf(path, sizeof path, "%s/%s", build, name);
    return path;
}

void test_folder_make(char folder[64])
{
    snprintf(folder, 64, "/tmp/telecl-test.XXXXXX");
    must(mkdtemp(folder) && chmod(folder, 0755) == 0, "mkdtemp");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void test_folder_remove(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void test_file_save(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");

    must(file && fputs(text, file) >= 0 && fclose(file) == 0, path);
}

void test_server_start(struct test_server *server, const char *const *options)
{
    const char *fixed[] = {test_build_path("telecld"),
                           "--listen=127.0.0.1:0",
                           "--drain-timeout=0",
                           "--spares=1",
                           "--state-dir",
                           server->folder};
    char *arguments[MOST_OPTIONS] = {0};
    size_t count = 0;
    int output[2];

    test_folder_make(server->folder);
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        arguments[count++] = strdup(fixed[i]);
    while (options && *options && count < MOST_OPTIONS - 1)
        arguments[count++] = strdup(*options++);
    must(setenv("TELECL_TOKEN", TEST_TOKEN, true) == 0 && pipe(output) == 0, "pipe");
    must((server->pid = fork()) >= 0, "fork");
    if (!server->pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(output[1], STDOUT_FILENO);
        execv(arguments[0], arguments);
        _exit(EXIT_FAILURE);
    }
    close(output[1]);
    FILE *said = fdopen(output[0], "r");
    must(said && fscanf(said, "listening on %255s", server->url) == 1, "the server did not start");
    fclose(said);
    while (count)
        free(arguments[--count]);
}

bool test_server_stop(struct test_server *server)
{
    int status = 0;

    if (server->pid) {
        kill(server->pid, SIGTERM);
        waitpid(server->pid, &status, 0);
    }
    server->pid = 0;
    test_folder_remove(server->folder);
    return status == 0;
}
