/* Checks each step of the way to a result. A check that fails says what to do, and those after it are skipped. */
#include "client/cli/command.h"
#include "client/cli/report.h"
#include "client/cli/stopwatch.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_SECONDS = 30, ROUND_TRIPS = 21, FIRST_TRANSFER = 1 << 16, LAST_TRANSFER = 1 << 26 };

struct examination {
    telecl_options options;
    char *url;
    json_t *health;
    char *distrust; /* why the server that answered is not trusted */
    telecl_session *session;
    /* Of the current check. */
    char detail[1024];
    const char *advice;
};

static bool __attribute__((format(printf, 2, 3))) pass(struct examination *examination, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(examination->detail, sizeof examination->detail, format, arguments);
    va_end(arguments);
    return true;
}

static bool flunk(struct examination *examination, const char *detail, const char *advice)
{
    examination->advice = advice;
    return !pass(examination, "%s", detail);
}

static json_t *request(const struct examination *examination, const char *method, const char *path, const char *body)
{
    char *text = telecl_request(&examination->options, method, path, body);
    json_t *answer = text ? json_loads(text, 0, NULL) : NULL;

    if (text && !answer)
        answer = json_object();
    free(text);
    return answer;
}

static bool check_address(struct examination *examination)
{
    if (!(examination->url = telecl_server_url(&examination->options)))
        return flunk(examination, telecl_error(),
                     "Copy the whole connection string again, in single quotes, to \"telecl login\".");
    examination->health = request(examination, "GET", "/healthz", NULL);
    if (!examination->health && telecl_error_code() == TELECL_UNTRUSTED)
        examination->distrust = text_of("%s", telecl_error());
    else if (!examination->health)
        return flunk(examination, telecl_error(),
                     "Check the host and port, and any firewall. For other machines, telecld needs --listen "
                     "0.0.0.0:7841. \"telecl login\" sets the server.");
    else if (!json_is_string(json_object_get(examination->health, "version")))
        return flunk(examination, "something other than telecld answers there",
                     "Check the port, and the path under a proxy.");
    return pass(examination, "%s answers", examination->url);
}

static bool check_tls(struct examination *examination)
{
    const char *host = strstr(examination->url, "://") + strlen("://");

    if (examination->distrust)
        return flunk(examination, examination->distrust,
                     "Ask the server's admin for its current connection string. If its key has not changed, somebody "
                     "is in between.");
    if (strncmp(examination->url, "https", strlen("https")) == 0)
        return pass(examination, "the link is encrypted, and the server is verified");
    if (!strncmp(host, "127.", strlen("127.")) || !strncmp(host, "localhost:", strlen("localhost:")) ||
        !strncmp(host, "[::1]", strlen("[::1]")))
        return pass(examination, "none, and none is needed on loopback");
    examination->advice = "Unless the network is trusted, start telecld without --plaintext.";
    return pass(examination, "none: the token and the data can be read on the way");
}

static bool check_token(struct examination *examination)
{
    size_t count;
    telecl_device *devices = telecl_devices(&examination->options, &count);

    if (!devices)
        return flunk(examination, telecl_error(),
                     "Have the admin run \"telecl token create NAME\", and give what it prints to \"telecl login\".");
    free(devices);
    return pass(examination, "accepted, for %zu device%s", count, count == 1 ? "" : "s");
}

static bool check_versions(struct examination *examination)
{
    const char *version = json_string_value(json_object_get(examination->health, "version"));

    if (!version || strcmp(version, telecl_version()) != 0)
        examination->advice = "If the stream is refused, upgrade the older of the two.";
    return pass(examination, "client %s, server %s", telecl_version(), version ? version : "unknown");
}

/* The session is opened by itself first, so that a failure to attach is the upgrade's. */
static bool check_stream(struct examination *examination)
{
    json_t *fields = json_pack("{ss? si}", "device", examination->options.device, "lease", 0);
    char *body = json_dumps(fields, 0);
    json_t *session = request(examination, "POST", "/v1/sessions", body);
    telecl_options options = examination->options;

    options.session = json_string_value(json_object_get(session, "id"));
    if (!options.session)
        flunk(examination, telecl_error(),
              "No session opens. If the server is busy, \"telecl sessions\" shows with what; otherwise see its log.");
    else if (!(examination->session = telecl_open(&options)))
        flunk(examination, telecl_error(),
              "A proxy must speak HTTP/1.1 to telecld and pass on the Upgrade and Connection headers.");
    json_decref(fields);
    json_decref(session);
    free(body);
    return examination->session && pass(examination, "the connection is upgraded");
}

static bool flunk_midway(struct examination *examination)
{
    return flunk(examination, telecl_error(), "See the server's log, and the time-outs of any proxy.");
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool check_round_trip(struct examination *examination)
{
    telecl_buffer *buffer = telecl_buffer_new(examination->session, NULL, 1, NULL, 0);
    double seconds[ROUND_TRIPS];

    for (size_t i = 0; i < ROUND_TRIPS; i++) {
        double start = stopwatch_seconds();
        if (telecl_read(buffer, 0, 1, &(char){0}))
            return flunk_midway(examination);
        seconds[i] = stopwatch_seconds() - start;
    }
    qsort(seconds, ROUND_TRIPS, sizeof *seconds, by_value);
    if (seconds[ROUND_TRIPS / 2] > 5e-3)
        examination->advice = "Each wait for a result costs this much, so enqueue much work between waits.";
    return pass(examination, "%.3f ms", seconds[ROUND_TRIPS / 2] * 1e3);
}

/* Returns bytes a second up and down. The second transfer each way counts, as the first has the memory to fault in. */
static int time_transfers(telecl_session *session, size_t size, double rates[2])
{
    telecl_buffer *buffer = telecl_buffer_new(session, NULL, size, NULL, 0);
    void *data = allocated(calloc(size, 1));
    int code = 0;

    for (int i = 0; i < 4 && !code; i++) {
        double start = stopwatch_seconds();
        code =
            i % 2 ? telecl_read(buffer, 0, size, data) : telecl_write(buffer, 0, size, data) || telecl_finish(session);
        rates[i % 2] = (double)size / (stopwatch_seconds() - start);
    }
    telecl_buffer_free(buffer);
    free(data);
    return code;
}

/* The size grows until a transfer takes a moment, or the token's memory is used up. */
static bool check_bandwidth(struct examination *examination)
{
    double rates[2], next[2];
    size_t size = FIRST_TRANSFER;

    if (time_transfers(examination->session, size, rates))
        return flunk_midway(examination);
    while (size < LAST_TRANSFER && (double)size / rates[0] < 0.1 &&
           !time_transfers(examination->session, size *= 4, next))
        memcpy(rates, next, sizeof rates);
    if (rates[0] < 10e6 || rates[1] < 10e6)
        examination->advice = "Keep data in buffers on the server between launches.";
    return pass(examination, "%s/s up, %s/s down", format_bytes(rates[0]).text, format_bytes(rates[1]).text);
}

static bool check_kernel(struct examination *examination)
{
    enum { LENGTH = 64 };
    static const char source[] = "kernel void squares(global int *out) { int i = get_global_id(0); out[i] = i * i; }";
    static const char advice[] = "The device's driver is at fault; try \"clinfo\" on the server, and see its log.";
    telecl_program *program = telecl_build(examination->session, source, NULL);
    telecl_buffer *buffer = program ? telecl_buffer_new(examination->session, "int", LENGTH, NULL, 0) : NULL;
    int32_t squares[LENGTH];

    if (telecl_launch(program, NULL, &(telecl_grid){.global = {LENGTH}}, (telecl_arg[]){telecl_mem(buffer)}, 1, NULL) ||
        telecl_read(buffer, 0, sizeof squares, squares))
        return flunk(examination, telecl_error(), advice);
    for (int32_t i = 0; i < LENGTH; i++)
        if (squares[i] != i * i)
            return flunk(examination, "the result is wrong", advice);
    return pass(examination, "built and ran, with the right result");
}

static void print_finding(const char *name, const char *status, const struct examination *examination)
{
    printf("%-8s %-11s ", status, name);
    print_tame(stdout, examination->detail);
    printf(examination->advice ? "\n%21s%s\n" : "\n", "", examination->advice);
    fflush(stdout);
}

int command_doctor(const struct invocation *invocation)
{
    static const struct {
        const char *name;
        bool (*check)(struct examination *examination);
    } checks[] = {
        {"address", check_address},     {"tls", check_tls},       {"token", check_token},
        {"versions", check_versions},   {"stream", check_stream}, {"round trip", check_round_trip},
        {"bandwidth", check_bandwidth}, {"kernel", check_kernel},
    };
    struct examination examination = {.options = invocation->options};
    json_t *findings = json_array(), *report = json_pack("{so}", "checks", findings);
    bool sound = true;

    if (!invocation->timeout)
        examination.options.timeout = PATIENCE_SECONDS;
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        const char *status = "skipped";
        examination.detail[0] = '\0';
        examination.advice = NULL;
        if (sound)
            status = !(sound = checks[i].check(&examination)) ? "failed" : examination.advice ? "warning" : "ok";
        json_array_append_new(findings, json_pack("{ss ss so ss*}", "name", checks[i].name, "status", status, "detail",
                                                  json_of_text(examination.detail), "advice", examination.advice));
        if (!invocation->json)
            print_finding(checks[i].name, status, &examination);
    }
    if (invocation->json)
        print_json(report);
    int code = examination.distrust ? TELECL_UNTRUSTED : telecl_error_code();
    json_decref(report);
    json_decref(examination.health);
    telecl_close(examination.session);
    free(examination.distrust);
    free(examination.url);
    return sound ? OUTCOME_OK : (int)outcome_of(code);
}
