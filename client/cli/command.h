/* What the user asked for, and the commands that do it. The program has one thread. */
#pragma once

#include <telecl.h>

/* The texts that a repeatable option was given. */
struct words {
    char **items;
    size_t count;
};

struct invocation {
    struct words operands; /* ends with NULL */
    bool json;
    const char *timeout;
    telecl_options options;
    /* Of `run`. */
    const char *kernel, *global, *local, *offset, *build_options;
    struct words outputs, defines, folders;
    /* Of `token create`. */
    const char *memory, *sessions, *kernel_timeout, *devices;
};

/* Each returns the exit status, or dies. */
typedef int command_handler(const struct invocation *invocation);
command_handler command_login, command_logout, command_devices, command_run, command_exec, command_doctor;
command_handler command_sessions, command_kill, command_cache, command_token;

/* Puts the remembered server into TELECL_URL, unless that is set. */
void login_recall(void);
