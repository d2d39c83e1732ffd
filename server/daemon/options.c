/* Reads the options, and prints their reference. Main thread. */
#include "server/daemon/options.h"

#include "proto/clock.h"
#include "proto/containers.h"
#include "proto/local.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum kind { TEXT, SWITCH, SECONDS, SIZE, COUNT };

enum { EXIT_USAGE = 2 };

#define AT(member) offsetof(struct options, member)

static const struct row {
    const char *name, *placeholder;
    enum kind kind;
    size_t offset;
    const char *initial, *help;
} rows[] = {
    {"listen", "HOST:PORT", TEXT, AT(listen), "127.0.0.1:" DEFAULT_PORT, "address to serve; port 0 picks a free one"},
    {"state-dir", "DIR", TEXT, AT(state_dir), NULL, "tokens, certificate and cache (default ~/.local/state/telecl)"},
    {"token-file", "FILE", TEXT, AT(token_file), NULL,
     "named tokens, which nodes may share (default in the state folder)"},
    {"node", "NAME", TEXT, AT(node), "node", "this server's name, with which its sessions' ids start"},
    {"plaintext", NULL, SWITCH, AT(plaintext), NULL, "serve without TLS, even beyond loopback"},
    {"tls", NULL, SWITCH, AT(tls), NULL, "serve TLS, even on loopback"},
    {"tls-cert", "FILE", TEXT, AT(tls_cert), NULL, "certificate chain, as PEM (default: one that telecld makes)"},
    {"tls-key", "FILE", TEXT, AT(tls_key), NULL, "its private key, as PEM"},
    {"kernel-timeout", "SECONDS", SECONDS, AT(kernel_timeout_ns), "3600", "longest run of one kernel; 0 for no limit"},
    {"build-timeout", "SECONDS", SECONDS, AT(build_timeout_ns), "600", "longest build; 0 for no limit"},
    {"idle-timeout", "SECONDS", SECONDS, AT(idle_timeout_ns), "3600", "life of an unused session; 0 for no limit"},
    {"request-timeout", "SECONDS", SECONDS, AT(request_timeout_ns), "60", "longest silence on an HTTP connection"},
    {"drain-timeout", "SECONDS", SECONDS, AT(drain_timeout_ns), "30", "time for running work after SIGTERM"},
    {"probe-interval", "SECONDS", SECONDS, AT(probe_interval_ns), "30",
     "least time between the device checks behind /readyz"},
    {"session-memory", "SIZE", SIZE, AT(session_memory), "0",
     "buffers and images of a session; 0 for the device's memory"},
    {"host-memory", "SIZE", SIZE, AT(host_memory), "4G", "memory of a worker, besides its buffers; 0 for no limit"},
    {"scratch-size", "SIZE", SIZE, AT(scratch_size), "2G",
     "files of a worker, with its driver's cache; 0 for no limit"},
    {"cache-size", "SIZE", SIZE, AT(cache_size), "1G", "the global kernel cache"},
    {"max-sessions", "COUNT", COUNT, AT(max_sessions), "128", "sessions and one-shot jobs at once"},
    {"max-connections", "COUNT", COUNT, AT(max_connections), "2048", "HTTP connections at once"},
    {"spares", "COUNT", COUNT, AT(spares), "2", "workers kept warm for new sessions"},
    {"worker-user", "NAME", TEXT, AT(worker_user), "nobody", "user that workers run as when telecld is root"},
    {"driver-path", "PATHS", TEXT, AT(driver_path), NULL, "further paths that drivers must read, joined by colons"},
    {"no-sandbox", NULL, SWITCH, AT(no_sandbox), NULL, "run workers without Landlock and seccomp"},
    {"log-format", "FORMAT", TEXT, AT(log_format), "text", "text or json"},
};

static bool parse_number(const char *text, double *number, char **rest)
{
    *number = strtod(text, rest);
    return isdigit((unsigned char)text[0]) && !strpbrk(text, "xX");
}

bool options_parse_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMGT";
    double number;
    char *rest;

    if (!parse_number(text, &number, &rest))
        return false;
    rest += *rest == ' ';
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        number *= (double)(UINT64_C(1) << 10 * (unit - units + 1));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    if (number >= 0x1p62 || (*rest && strcasecmp(rest, "B") != 0))
        return false;
    *size = (uint64_t)number;
    return (double)*size == number || unit;
}

static bool parse_switch(const char *text, bool *on)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *on = i % 2;
            return true;
        }
    return false;
}

static bool parse_value(enum kind kind, const char *text, void *place)
{
    double number;
    char *rest;

    if (kind == TEXT)
        return (*(const char **)place = text)[0];
    if (kind == SWITCH)
        return parse_switch(text, place);
    if (kind == SIZE)
        return options_parse_size(text, place);
    if (!parse_number(text, &number, &rest) || *rest || number > 1e9)
        return false;
    if (kind == SECONDS)
        *(int64_t *)place = (int64_t)(number * (double)SECOND_NS);
    else
        *(uint64_t *)place = (uint64_t)number;
    return kind == SECONDS || (double)(uint64_t)number == number;
}

static void set(struct options *options, const struct row *row, const char *text, const char *source)
{
    static const char *const expected[] = {[TEXT] = "a value",
                                           [SWITCH] = "1 or 0",
                                           [SECONDS] = "a number of seconds",
                                           [SIZE] = "a size such as 512M or 4G",
                                           [COUNT] = "a whole number"};

    if (parse_value(row->kind, text, (char *)options + row->offset))
        return;
    fprintf(stderr, "telecld: %s%s takes %s, not \"%s\"\n", source ? "" : "--", source ? source : row->name,
            expected[row->kind], text);
    exit(EXIT_USAGE);
}

static void set_from_environment(struct options *options, const struct row *row)
{
    char variable[64];

    snprintf(variable, sizeof variable, "TELECLD_%s", row->name);
    for (char *letter = variable; *letter; letter++)
        *letter = *letter == '-' ? '_' : (char)toupper((unsigned char)*letter);
    char *value = getenv(variable);
    struct slice trimmed = slice_trim(slice_of_text(value));
    /* An environment file that was saved on Windows leaves a carriage return. */
    if (!value || !trimmed.size)
        return;
    value = slice_writable(trimmed);
    value[trimmed.size] = '\0';
    set(options, row, value, variable);
}

static _Noreturn void print_help(void)
{
    puts("usage: telecld [OPTION]...\nLends this machine's OpenCL devices over the network.\n\nOptions:");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        char flag[64];

        snprintf(flag, sizeof flag, "%s %s", row->name, row->placeholder ? row->placeholder : "");
        printf("  --%-24s  %s", flag, row->help);
        printf(row->initial ? " (default %s)\n" : "\n", row->initial);
    }
    puts("\nEnvironment:\n"
         "  TELECLD_*     any option: --idle-timeout is TELECLD_IDLE_TIMEOUT\n"
         "  TELECL_TOKEN  the admin token; without it, telecld keeps one in the state folder\n"
         "\nSignals:\n"
         "  TERM, INT     take no new session, let running work finish, and stop; a second one stops at once");
    exit(EXIT_SUCCESS);
}

void options_parse(struct options *options, int argc, char **argv)
{
    struct option flags[COUNT_OF(rows) + 3] = {[COUNT_OF(rows)] = {"help", no_argument, NULL, 'h'},
                                               {"version", no_argument, NULL, 'V'}};
    enum { FIRST_ROW = 256 };

    *options = (struct options){0};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        flags[i] = (struct option){rows[i].name, rows[i].kind != SWITCH, NULL, FIRST_ROW + (int)i};
        if (rows[i].initial)
            set(options, &rows[i], rows[i].initial, NULL);
        set_from_environment(options, &rows[i]);
    }
    for (int found; (found = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (found == 'h')
            print_help();
        if (found == 'V')
            exit(puts("telecld " PACKAGE_VERSION) < 0);
        if (found < FIRST_ROW)
            exit(EXIT_USAGE);
        set(options, &rows[found - FIRST_ROW], optarg ? optarg : "1", NULL);
    }
    if (optind < argc) {
        fprintf(stderr, "telecld: \"%s\" is no option; see --help\n", argv[optind]);
        exit(EXIT_USAGE);
    }
}
