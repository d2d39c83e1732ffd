/* A real telecld on a loopback port of its own, for tests in C. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define TEST_TOKEN "admin-secret"

struct test_server {
    pid_t pid;
    char url[256];
    char folder[64];
};

/* `options` ends with NULL. Returns once the server is ready; exits if it does not start. */
void test_server_start(struct test_server *server, const char *const *options);

/* Returns whether the server exited cleanly, which after a sanitizer's report it does not. */
bool test_server_stop(struct test_server *server);

/* A path in the build tree, valid until the next call. */
const char *test_build_path(const char *name);

/* Makes a folder that workers may enter, and removes one with all that is in it. */
void test_folder_make(char folder[64]);
void test_folder_remove(const char *folder);

void test_file_save(const char *path, const char *text);
