/* The OpenAPI document. Requests are described by the route table's rules, and answers by schemas.json. The
 * connection's thread. */
#include "server/http/assets.h"
#include "server/http/request.h"
#include "server/http/routes.h"

#include <ctype.h>
#include <string.h>

#define JSON "application/json"
#define RAW "application/octet-stream"

static json_t *reference_to(const char *schema)
{
    return json_pack("{so}", "$ref", json_sprintf("#/components/schemas/%s", schema));
}

static json_t *object_schema(const struct rule *rules, const struct route *route);

static json_t *rule_schema(const struct rule *rule)
{
    static const char *const schemas[] = {
        [RULE_TEXT] = "Text",           [RULE_COUNT] = "Count", [RULE_SIZE] = "Size",
        [RULE_SECONDS] = "Seconds",     [RULE_FLAG] = "Flag",   [RULE_SIZES] = "Sizes",
        [RULE_ELEMENT] = "Type",        [RULE_TEXTS] = "Texts", [RULE_FILES] = "Files",
        [RULE_DEVICE] = "DeviceChoice", [RULE_VALUE] = "Value", [RULE_DATA] = "Data",
        [RULE_ARGUMENTS] = "Arguments",
    };

    if (rule->kind == RULE_OBJECTS)
        return json_pack("{ss so}", "type", "array", "items",
                         rule->items ? object_schema(rule->items, NULL) : reference_to("Step"));
    if (rule->kind != RULE_CHOICE)
        return reference_to(schemas[rule->kind]);
    json_t *choices = json_array();
    for (const char *const *choice = rule->choices; *choice; choice++)
        json_array_append_new(choices, json_string(*choice));
    return json_pack("{ss so}", "type", "string", "enum", choices);
}

static bool is_in_path(const struct route *route, const char *name)
{
    for (const char *open = route->path; (open = strchr(open, '{')); open++)
        if (strncmp(open + 1, name, strlen(name)) == 0 && open[1 + strlen(name)] == '}')
            return true;
    return false;
}

/* With a route, it leaves out the fields that its path gives. */
static json_t *object_schema(const struct rule *rules, const struct route *route)
{
    json_t *properties = json_object(), *required = json_array();

    for (const struct rule *rule = rules_from(rules); rule; rule = rules_from(rule + 1)) {
        if (route && is_in_path(route, rule->name))
            continue;
        json_t *schema = rule_schema(rule);
        json_object_set_new(schema, "description", json_string(rule->help));
        json_object_set_new(properties, rule->name, schema);
        if (rule->required)
            json_array_append_new(required, json_string(rule->name));
    }
    return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required", required,
                     "additionalProperties", false);
}

static json_t *steps_schema(void)
{
    json_t *steps = json_array();

    for (const struct route *route = routes; route->method; route++) {
        if (!route->step)
            continue;
        json_t *step = object_schema(route->rules, NULL);
        json_object_update_new(json_object_get(step, "properties"),
                               json_pack("{s{ss} so}", "op", "const", route->step, "as", reference_to("Text")));
        json_array_append_new(json_object_get(step, "required"), json_string("op"));
        json_array_append_new(steps, step);
    }
    return json_pack("{so}", "oneOf", steps);
}

static json_t *parameter_of(const struct rule *rule, bool in_path)
{
    return json_pack("{ss ss sb ss so}", "name", rule->name, "in", in_path ? "path" : "query", "required", in_path,
                     "description", rule->help, "schema", rule_schema(rule));
}

/* Any field may come in the query. It is listed there only where the body need not be an object that holds it. */
static json_t *parameters_of(const struct route *route)
{
    static const struct rule session = {"session", RULE_TEXT, true, "The session's id."};
    json_t *parameters = json_array();

    if (is_in_path(route, session.name))
        json_array_append_new(parameters, parameter_of(&session, true));
    for (const struct rule *rule = rules_from(route->rules); rule; rule = rules_from(rule + 1)) {
        bool in_path = is_in_path(route, rule->name);
        bool is_compound = rule->kind == RULE_TEXTS || rule->kind == RULE_FILES || rule->kind == RULE_DATA;
        if (in_path || (route->body != BODY_JSON && !rule->required && !is_compound))
            json_array_append_new(parameters, parameter_of(rule, in_path));
    }
    return parameters;
}

static json_t *body_of(const struct route *route)
{
    if (route->body == BODY_NONE)
        return NULL;
    json_t *schema = object_schema(route->rules, route);
    bool required = route->body == BODY_DATA || json_array_size(json_object_get(schema, "required"));
    if (route->body == BODY_DATA)
        schema = json_pack("{s[oo]}", "anyOf", schema, reference_to("Data"));
    json_t *content = json_pack("{s{so}}", JSON, "schema", schema);
    if (route->body == BODY_DATA)
        json_object_set_new(content, RAW, json_object());
    if (route->body == BODY_SOURCE)
        json_object_set_new(content, "text/plain", json_pack("{so}", "schema", reference_to("Text")));
    return json_pack("{sb so}", "required", required, "content", content);
}

static json_t *response_of(const char *description, const char *answer)
{
    json_t *content = answer ? json_object() : NULL;

    if (answer && strchr(answer, '/'))
        json_object_setn_new(content, answer, strcspn(answer, ";"), json_object());
    else if (answer)
        json_object_set_new(content, JSON, json_pack("{so}", "schema", reference_to(answer)));
    return json_pack("{ss so*}", "description", description, "content", content);
}

static json_t *responses_of(const struct route *route)
{
    json_t *success = response_of(MHD_get_reason_phrase_for(route->success), route->answer);
    char status[sizeof "200"];

    if (route->handler == api_buffer_read)
        json_object_set_new(json_object_get(success, "content"), RAW, json_object());
    snprintf(status, sizeof status, "%u", route->success);
    json_t *responses = json_pack("{so s{ss}}", status, success, "default", "$ref", "#/components/responses/Problem");
    for (const struct rule *rule = rules_from(route->rules); rule; rule = rules_from(rule + 1))
        if (route->body == BODY_JSON && strcmp(rule->name, "wait") == 0)
            json_object_set_new(responses, "202", response_of("Enqueued", "Enqueued"));
    return responses;
}

/* Appends the words of `text` in lower case, joined by underscores. */
static void add_identifier(struct bytes *out, const char *text)
{
    for (; *text; text++)
        if (isalnum((unsigned char)*text) || *text == ' ')
            bytes_printf(out, "%c", *text == ' ' ? '_' : tolower((unsigned char)*text));
}

static void add_operation(json_t *paths, const struct route *route)
{
    struct bytes method = {0}, id = {0};

    add_identifier(&method, route->method);
    add_identifier(&id, route->summary);
    if (!json_object_get(paths, route->path))
        json_object_set_new(paths, route->path, json_object());
    json_object_set_new(
        json_object_get(paths, route->path), bytes_text(&method),
        json_pack("{ss ss ss* so* so so* so}", "operationId", bytes_text(&id), "summary", route->summary, "description",
                  route->access == ACCESS_ADMIN ? "It needs the admin token." : NULL, "security",
                  route->access == ACCESS_PUBLIC ? json_array() : NULL, "parameters", parameters_of(route),
                  "requestBody", body_of(route), "responses", responses_of(route)));
    bytes_free(&method);
    bytes_free(&id);
}

cl_int api_openapi(struct request *request, json_t *fields)
{
    json_t *schemas = json_loadb(asset_schemas_json.data, asset_schemas_json.size, 0, NULL), *paths = json_object();

    (void)fields;
    json_object_set_new(schemas, "Argument", object_schema(ARGUMENT_RULES, NULL));
    json_object_set_new(schemas, "Step", steps_schema());
    for (const struct route *route = routes; route->method; route++)
        add_operation(paths, route);
    json_t *components =
        json_pack("{so s{s{ss ss}} s{s{ss s{s{so}}}}}", "schemas", schemas, "securitySchemes", "token", "type", "http",
                  "scheme", "bearer", "responses", "Problem", "description", "A refusal or a failure", "content",
                  "application/problem+json", "schema", reference_to("Problem"));
    return request_answer(request, json_pack("{ss s{ss ss} s[{ss}] s[{s[]}] so so}", "openapi", "3.1.0", "info",
                                             "title", "telecl", "version", PACKAGE_VERSION, "servers", "url", "..",
                                             "security", "token", "paths", paths, "components", components));
}
