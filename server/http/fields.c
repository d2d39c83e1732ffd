/* Checks and reads a request's fields. A query's values are strings, so numbers and flags may be spelled. Any thread.
 */
#include "server/http/fields.h"

#include "proto/clock.h"
#include "server/daemon/options.h"
#include "server/http/document.h"
#include "server/http/values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct rule *rules_from(const struct rule *rule)
{
    while (rule && !rule->name)
        rule = rule->items;
    return rule;
}

static bool read_count(const json_t *value, uint64_t *count)
{
    struct number number;

    return values_read_number(value, &number) && scalar_store(SCALAR_ULONG, number, count);
}

static bool read_size(const json_t *value, uint64_t *size)
{
    return json_is_string(value) ? options_parse_size(json_string_value(value), size)
                                 : read_count(value, size) && *size <= INT64_MAX;
}

static bool read_seconds(const json_t *value, double *seconds)
{
    char *end = NULL;

    *seconds = json_is_string(value) ? strtod(json_string_value(value), &end) : json_number_value(value);
    return (json_is_number(value) || (end && !*end && json_string_length(value))) && *seconds >= 0 && *seconds <= 1e9;
}

static int find_choice(const json_t *value, const char *const *choices)
{
    for (int i = 0; json_is_string(value) && choices[i]; i++)
        if (strcmp(json_string_value(value), choices[i]) == 0)
            return i;
    return -1;
}

static bool read_flag(const json_t *value, bool *flag)
{
    static const char *const words[] = {"false", "true", "0", "1", NULL};
    int word = find_choice(value, words);

    *flag = json_is_true(value) || word % 2 == 1;
    return json_is_boolean(value) || word >= 0;
}

/* Returns how many there are, or 0 if the value is no list of sizes. */
static uint32_t read_sizes(const json_t *value, uint64_t sizes[3])
{
    size_t count = json_array_size(value);

    if (!json_is_array(value))
        return read_count(value, &sizes[0]);
    for (size_t i = 0; i < count; i++)
        if (count > 3 || !read_count(json_array_get(value, i), &sizes[i]))
            return 0;
    return (uint32_t)count;
}

static bool holds_only(json_t *container, json_type type)
{
    const char *name;
    json_t *item;
    size_t i;

    json_array_foreach (container, i, item)
        if (json_typeof(item) != type)
            return false;
    json_object_foreach (container, name, item)
        if (json_typeof(item) != type)
            return false;
    return true;
}

/* Returns NULL if the value suits the rule, and otherwise what the rule expects. */
static const char *expectation(const struct rule *rule, json_t *value)
{
    uint64_t numbers[3];

    switch (rule->kind) {
    case RULE_TEXT:
        return json_is_string(value) ? NULL : "a string";
    case RULE_COUNT:
        return read_count(value, numbers) ? NULL : "a whole number from 0";
    case RULE_SIZE:
        return read_size(value, numbers) ? NULL : "a number of bytes, or a size such as \"512M\"";
    case RULE_SECONDS:
        return read_seconds(value, &(double){0}) ? NULL : "a number of seconds";
    case RULE_FLAG:
        return read_flag(value, &(bool){false}) ? NULL : "true or false";
    case RULE_SIZES:
        return read_sizes(value, numbers) ? NULL : "a list of 1 to 3 whole numbers";
    case RULE_ELEMENT:
        return json_is_string(value) && element_named(json_string_value(value))
                   ? NULL
                   : "an OpenCL type, such as \"float\" or \"uchar4\"";
    case RULE_CHOICE:
        return find_choice(value, rule->choices) >= 0 ? NULL : "one of";
    case RULE_TEXTS:
        return json_is_array(value) && holds_only(value, JSON_STRING) ? NULL : "a list of strings";
    case RULE_FILES:
        return json_is_object(value) && holds_only(value, JSON_STRING) ? NULL : "an object of strings";
    case RULE_OBJECTS:
        return json_is_array(value) && holds_only(value, JSON_OBJECT) ? NULL : "a list of objects";
    default:
        return NULL;
    }
}

static cl_int check_value(const struct rule *rule, json_t *value, const char *prefix, struct failure *failure)
{
    const char *expected = expectation(rule, value);
    json_t *item;
    size_t i;

    if (expected) {
        fail(failure, STATUS_BAD_REQUEST, "%s%s: %s is not %s", prefix, rule->name, document_excerpt(value).text,
             expected);
        for (i = 0; rule->choices && rule->choices[i]; i++)
            fail(failure, failure->status, "%s%s \"%s\"", failure->detail, i ? "," : "", rule->choices[i]);
        return failure->status;
    }
    json_array_foreach (rule->items ? value : NULL, i, item) {
        char item_prefix[FAILURE_DETAIL_SIZE];

        snprintf(item_prefix, sizeof item_prefix, "%s%s[%zu].", prefix, rule->name, i);
        if (fields_check(item, rule->items, item_prefix, failure))
            return failure->status;
    }
    return CL_SUCCESS;
}

static cl_int fail_as_unknown(const struct rule *rules, const char *prefix, const char *name, struct failure *failure)
{
    const struct rule *first = rules_from(rules);

    fail(failure, STATUS_BAD_REQUEST, "%s%.100s: unknown field; %s", prefix, name,
         first ? "known are" : "none is taken here");
    for (const struct rule *rule = first; rule; rule = rules_from(rule + 1))
        fail(failure, failure->status, "%s%s %s", failure->detail, rule == first ? "" : ",", rule->name);
    return failure->status;
}

cl_int fields_check(json_t *fields, const struct rule *rules, const char *prefix, struct failure *failure)
{
    const struct rule *rule;
    const char *name;
    json_t *value;

    json_object_foreach (fields, name, value) {
        for (rule = rules_from(rules); rule && strcmp(rule->name, name) != 0;)
            rule = rules_from(rule + 1);
        if (!rule)
            return fail_as_unknown(rules, prefix, name, failure);
    }
    for (rule = rules_from(rules); rule; rule = rules_from(rule + 1)) {
        value = json_object_get(fields, rule->name);
        if (value && !json_is_null(value) && check_value(rule, value, prefix, failure))
            return failure->status;
        if (json_is_null(value))
            json_object_del(fields, rule->name);
        if (rule->required && !fields_has(fields, rule->name))
            return fail(failure, STATUS_BAD_REQUEST, "%s%s: this field is required", prefix, rule->name);
    }
    return CL_SUCCESS;
}

bool fields_has(const json_t *fields, const char *name)
{
    return json_object_get(fields, name) != NULL;
}

const char *fields_text(const json_t *fields, const char *name)
{
    return json_string_value(json_object_get(fields, name));
}

uint64_t fields_count(const json_t *fields, const char *name, uint64_t absent)
{
    uint64_t count;

    return read_count(json_object_get(fields, name), &count) ? count : absent;
}

uint64_t fields_size(const json_t *fields, const char *name)
{
    uint64_t size;

    return read_size(json_object_get(fields, name), &size) ? size : 0;
}

int64_t fields_nanoseconds(const json_t *fields, const char *name, int64_t absent)
{
    double seconds;

    return read_seconds(json_object_get(fields, name), &seconds) ? (int64_t)(seconds * (double)SECOND_NS) : absent;
}

bool fields_flag(const json_t *fields, const char *name, bool absent)
{
    bool flag;

    return read_flag(json_object_get(fields, name), &flag) ? flag : absent;
}

element_type fields_element(const json_t *fields, const char *name, element_type absent)
{
    return fields_has(fields, name) ? element_named(fields_text(fields, name)) : absent;
}

size_t fields_choice(const json_t *fields, const char *name, const char *const *choices)
{
    return fields_has(fields, name) ? (size_t)find_choice(json_object_get(fields, name), choices) : 0;
}

uint32_t fields_sizes(const json_t *fields, const char *name, uint64_t sizes[3])
{
    return read_sizes(json_object_get(fields, name), sizes);
}

cl_int fields_exclude(const json_t *fields, const char *one, const char *other, struct failure *failure)
{
    if (fields_has(fields, one) && fields_has(fields, other))
        return fail(failure, STATUS_BAD_REQUEST, "%s: it cannot be given together with \"%s\"", one, other);
    return CL_SUCCESS;
}
