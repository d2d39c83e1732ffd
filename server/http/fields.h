/* The fields that a request may have. One gate checks them against their route's rules; after it, the accessors
 * below cannot fail. Any thread. */
#pragma once

#include "proto/commands.h"

#include <jansson.h>

enum rule_kind {
    RULE_TEXT,
    RULE_COUNT,   /* a whole number from 0 */
    RULE_SIZE,    /* the same, or a string such as "512M" */
    RULE_SECONDS, /* a number from 0 */
    RULE_FLAG,
    RULE_SIZES,   /* 1 to 3 counts, or a bare one */
    RULE_ELEMENT, /* a type's name */
    RULE_CHOICE,
    RULE_TEXTS,   /* a list of strings */
    RULE_FILES,   /* an object of strings */
    RULE_OBJECTS, /* a list of objects, each checked against `items` if that is set */
    /* The handlers check the rest. */
    RULE_DEVICE,
    RULE_VALUE, /* one element */
    RULE_DATA,  /* elements, or base64 */
    RULE_ARGUMENTS,
};

/* A list of rules ends with one that has no name. If that one has `items`, the list goes on there. */
struct rule {
    const char *name;
    enum rule_kind kind;
    bool required;
    const char *help;
    const char *const *choices; /* ends with NULL */
    const struct rule *items;
};

/* Walks a list of rules: for (rule = rules_from(list); rule; rule = rules_from(rule + 1)). */
const struct rule *rules_from(const struct rule *rule);

/* Checks an object, and removes its null members, which count as absent. Names in a failure start with `prefix`. */
cl_int fields_check(json_t *fields, const struct rule *rules, const char *prefix, struct failure *failure);

bool fields_has(const json_t *fields, const char *name);
const char *fields_text(const json_t *fields, const char *name);
uint64_t fields_count(const json_t *fields, const char *name, uint64_t absent);
uint64_t fields_size(const json_t *fields, const char *name);
int64_t fields_nanoseconds(const json_t *fields, const char *name, int64_t absent);
bool fields_flag(const json_t *fields, const char *name, bool absent);
element_type fields_element(const json_t *fields, const char *name, element_type absent);

/* The index of a choice; the first if it is absent. */
size_t fields_choice(const json_t *fields, const char *name, const char *const *choices);

/* Returns how many sizes there are. */
uint32_t fields_sizes(const json_t *fields, const char *name, uint64_t sizes[3]);

/* Fails if more than one of two fields is there. */
cl_int fields_exclude(const json_t *fields, const char *one, const char *other, struct failure *failure);
