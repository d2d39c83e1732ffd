/* The commands that are a call of the HTTP API: devices, sessions, kill, cache and token. */
#include "client/cli/command.h"
#include "client/cli/report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Prints the answer if JSON is wanted, and then returns NULL. */
static json_t *request(const struct invocation *invocation, const char *method, const char *path, const char *body)
{
    char *text = telecl_request(&invocation->options, method, path, body);

    if (!text)
        die_of_library();
    json_t *answer = json_loads(text[0] ? text : "{}", 0, NULL);
    free(text);
    if (!answer)
        die(OUTCOME_UNREACHABLE, "the server's answer is not JSON; is it telecld?");
    if (!invocation->json)
        return answer;
    print_json(answer);
    json_decref(answer);
    return NULL;
}

static int list(const struct invocation *invocation, const char *path, const char *member, const struct column *columns)
{
    json_t *answer = request(invocation, "GET", path, NULL);

    if (answer)
        print_table(json_object_get(answer, member), columns);
    json_decref(answer);
    return OUTCOME_OK;
}

/* The name goes into a URL, where anything but a plain one could lead elsewhere. */
static int delete_named(const struct invocation *invocation, const char *collection, const char *name)
{
    for (const char *letter = name; letter == name || *letter; letter++)
        if (!isalnum((unsigned char)*letter) && (letter == name || !strchr("._@-", *letter)))
            die(OUTCOME_USAGE, "\"%s\" is none of the server's %s", name, collection);
    char *path = text_of("/v1/%s/%s", collection, name);
    json_decref(request(invocation, "DELETE", path, NULL));
    free(path);
    return OUTCOME_OK;
}

static bool action_is(const struct invocation *invocation, const char *action, size_t operand_count)
{
    return invocation->operands.count == operand_count && strcmp(invocation->operands.items[0], action) == 0;
}

int command_devices(const struct invocation *invocation)
{
    static const struct column columns[] = {{"ID", "id"},
                                            {"TYPE", "type"},
                                            {"MEMORY", "memory", CELL_BYTES},
                                            {"UNITS", "compute_units"},
                                            {"NAME", "name"},
                                            {"PLATFORM", "platform"},
                                            {0}};

    return list(invocation, "/v1/devices", "devices", columns);
}

int command_sessions(const struct invocation *invocation)
{
    static const struct column columns[] = {{"ID", "id"},
                                            {"TOKEN", "token"},
                                            {"DEVICE", "device"},
                                            {"MEMORY", "memory", CELL_BYTES},
                                            {"LAUNCHES", "launches"},
                                            {"STREAMS", "streams"},
                                            {"IDLE", "idle", CELL_SECONDS},
                                            {"CREATED", "created", CELL_DATE},
                                            {0}};

    return list(invocation, "/v1/sessions", "sessions", columns);
}

int command_kill(const struct invocation *invocation)
{
    for (size_t i = 0; i < invocation->operands.count; i++)
        delete_named(invocation, "sessions", invocation->operands.items[i]);
    return OUTCOME_OK;
}

int command_cache(const struct invocation *invocation)
{
    static const struct column totals[] = {{"ENTRIES", "count"},           {"SIZE", "size", CELL_BYTES},
                                           {"LIMIT", "limit", CELL_BYTES}, {"HITS", "hits"},
                                           {"MISSES", "misses"},           {0}};
    static const struct column entries[] = {
        {"KEY", "key"}, {"SIZE", "size", CELL_BYTES}, {"HITS", "hits"}, {"USED", "used", CELL_DATE}, {0}};
    bool clearing = action_is(invocation, "clear", 1);

    if (action_is(invocation, "list", 1))
        return list(invocation, "/v1/cache", "entries", entries);
    if (invocation->operands.count && !clearing)
        die(OUTCOME_USAGE, "usage: telecl cache [list | clear]");
    json_t *rows = json_pack("[o]", request(invocation, clearing ? "DELETE" : "GET", "/v1/cache", NULL));
    if (rows && !clearing)
        print_table(rows, totals);
    json_decref(rows);
    return OUTCOME_OK;
}

static json_t *split_at_commas(const char *text)
{
    json_t *items = text ? json_array() : NULL;

    for (size_t length; text && (length = strcspn(text += strspn(text, ", "), ", ")); text += length)
        json_array_append_new(items, json_stringn(text, length));
    return items;
}

/* The server reads numbers from strings, and its refusal names the value. */
static int create_token(const struct invocation *invocation)
{
    json_t *fields = json_pack("{ss ss? ss? ss? so?}", "name", invocation->operands.items[1], "memory",
                               invocation->memory, "sessions", invocation->sessions, "kernel_timeout",
                               invocation->kernel_timeout, "devices", split_at_commas(invocation->devices));

    if (!fields)
        die(OUTCOME_USAGE, "the token's name or a limit is not UTF-8");
    char *body = allocated(json_dumps(fields, 0));
    json_t *token = request(invocation, "POST", "/v1/tokens", body);
    const char *connection = json_string_value(json_object_get(token, "connection"));
    if (connection) {
        print_tame(stdout, connection);
        putchar('\n');
    }
    json_decref(token);
    json_decref(fields);
    free(body);
    return OUTCOME_OK;
}

int command_token(const struct invocation *invocation)
{
    static const struct column columns[] = {{"NAME", "name"},
                                            {"MEMORY", "memory", CELL_BYTES | CELL_LIMIT},
                                            {"SESSIONS", "sessions", CELL_LIMIT},
                                            {"KERNEL TIME", "kernel_timeout", CELL_SECONDS | CELL_LIMIT},
                                            {"DEVICES", "devices"},
                                            {"CREATED", "created", CELL_DATE},
                                            {0}};

    if (action_is(invocation, "create", 2))
        return create_token(invocation);
    if (action_is(invocation, "revoke", 2))
        return delete_named(invocation, "tokens", invocation->operands.items[1]);
    if (invocation->operands.count && !action_is(invocation, "list", 1))
        die(OUTCOME_USAGE, "usage: telecl token [list | create NAME | revoke NAME]");
    return list(invocation, "/v1/tokens", "tokens", columns);
}
