/* The daemon's options. Each is a command-line flag and a TELECLD_* variable; the flag wins. */
#pragma once

#include "proto/status.h"

#include <stdint.h>

struct options {
    const char *listen, *state_dir, *token_file, *node;
    const char *tls_cert, *tls_key;
    const char *worker_user, *driver_path, *log_format;
    bool plaintext, tls, no_sandbox;
    int64_t kernel_timeout_ns, build_timeout_ns, idle_timeout_ns, drain_timeout_ns, request_timeout_ns,
        probe_interval_ns;
    uint64_t session_memory, host_memory, scratch_size, cache_size;
    uint64_t max_sessions, max_connections, spares;
};

/* Exits after --help, --version or a mistake. */
void options_parse(struct options *options, int argc, char **argv);

/* Reads a size such as "512M". Returns false if `text` is none. */
bool options_parse_size(const char *text, uint64_t *size);
