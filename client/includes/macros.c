/* Expands macros, as text. Any thread. */
#include "client/includes/macros.h"

#include "client/includes/tokens.h"
#include "proto/bounds.h"
#include "proto/containers.h"

#include <stdlib.h>

enum { MOST_PARAMETERS = 16, MOST_CHOICES = 32, MOST_WAYS = 512, DEEPEST = 32, MOST_STEPS = 4096 };

struct macro {
    struct slice name;
    struct bytes definitions; /* slices: what follows the name */
    bool is_expanding;
    UT_hash_handle hh;
};

/* One way to expand: a definition is chosen for each macro that is met, the last choice being none. */
struct way {
    struct macro *table;
    struct choice {
        struct macro *macro;
        size_t index;
    } choices[MOST_CHOICES];
    size_t choice_count;
    unsigned depth, steps;
};

struct call {
    struct slice parameters[MOST_PARAMETERS], arguments[MOST_PARAMETERS];
    size_t count;
};

static size_t definition_count(const struct macro *macro)
{
    return macro->definitions.size / sizeof(struct slice);
}

static struct slice definition_at(const struct macro *macro, size_t index)
{
    return ((const struct slice *)(const void *)macro->definitions.data)[index];
}

bool macros_define(struct macro **table, struct slice definition)
{
    struct token name = token_next(&definition);
    struct macro *macro;

    if (name.kind != TOKEN_WORD)
        return true;
    HASH_FIND(hh, *table, name.text.data, name.text.size, macro);
    if (!macro) {
        if (!(macro = calloc(1, sizeof *macro)))
            return false;
        macro->name = name.text;
        HASH_ADD_KEYPTR(hh, *table, name.text.data, name.text.size, macro);
        if (!HASH_ADDED(macro)) {
            free(macro);
            return false;
        }
    }
    if (definition_count(macro) < MOST_WAYS)
        bytes_add(&macro->definitions, &definition, sizeof definition);
    return !macro->definitions.failed;
}

void macros_free(struct macro **table)
{
    struct macro *macro, *next;

    HASH_ITER (hh, *table, macro, next) {
        HASH_DELETE(hh, *table, macro);
        bytes_free(&macro->definitions);
        free(macro);
    }
}

/* Returns whether this way has a definition for the macro. */
static bool choose(struct way *way, struct macro *macro, struct slice *definition)
{
    size_t i = 0;

    while (i < way->choice_count && way->choices[i].macro != macro)
        i++;
    if (i == way->choice_count && i < MOST_CHOICES)
        way->choices[way->choice_count++] = (struct choice){macro, 0};
    if (i == MOST_CHOICES || way->choices[i].index == definition_count(macro))
        return false;
    *definition = definition_at(macro, way->choices[i].index);
    return true;
}

static bool next_way(struct way *way)
{
    for (; way->choice_count; way->choice_count--) {
        struct choice *last = &way->choices[way->choice_count - 1];

        if (last->index++ < definition_count(last->macro))
            return true;
    }
    return false;
}

/* Takes "(a, b)" off `text`. Returns how many items it has, or 0 if it is not there. */
static size_t take_list(struct slice *text, struct slice *items)
{
    struct slice rest = *text;
    size_t count = 0;

    if (!token_is(token_next(&rest), "("))
        return 0;
    const char *start = rest.data;
    int depth = 0;
    for (struct token token; count < MOST_PARAMETERS && (token = token_next(&rest)).kind != TOKEN_END;) {
        depth += token_is(token, "(") - token_is(token, ")");
        if (depth > 0 || (depth == 0 && !token_is(token, ",")))
            continue;
        items[count++] = slice_trim((struct slice){start, (size_t)((const char *)token.text.data - start)});
        start = rest.data;
        if (depth < 0) {
            *text = rest;
            return count;
        }
    }
    return 0;
}

static void expand(struct way *way, struct slice text, struct bytes *out);

static const struct slice *argument_for(const struct call *call, struct token token)
{
    for (size_t i = 0; i < call->count; i++)
        if (token.kind == TOKEN_WORD && slice_equals(call->parameters[i], token.text))
            return &call->arguments[i];
    return NULL;
}

static void substitute(struct way *way, struct slice body, const struct call *call, struct bytes *out)
{
    bool pasted = true;

    for (struct token token; (token = token_next(&body)).kind != TOKEN_END; pasted = token_is(token, "##")) {
        struct slice ahead = body;
        struct token next = token_next(&ahead);
        const struct slice *argument = argument_for(call, token_is(token, "#") ? next : token);

        if (token_is(token, "##"))
            continue;
        bytes_add(out, " ", token.after_space && !pasted);
        if (argument && token_is(token, "#")) {
            bytes_printf(out, "\"%.*s\"", (int)argument->size, (const char *)argument->data);
            body = ahead;
        } else if (argument && !token_is(next, "##") && !(pasted && out->size)) {
            expand(way, *argument, out);
        } else {
            bytes_add_slice(out, argument ? *argument : token.text);
        }
    }
}

/* Appends the expansion of a macro whose name has been taken off `text`. Returns false if there is none. */
static bool expand_macro(struct way *way, struct macro *macro, struct slice *text, struct bytes *out)
{
    struct bytes substituted = {0};
    struct call call = {0};
    struct slice body, rest = *text;

    if (!macro || macro->is_expanding || way->depth >= DEEPEST || ++way->steps > MOST_STEPS ||
        !choose(way, macro, &body))
        return false;
    if (body.size && *(const char *)body.data == '(' &&
        (!(call.count = take_list(&body, call.parameters)) || take_list(&rest, call.arguments) != call.count))
        return false;
    way->depth++;
    substitute(way, body, &call, &substituted);
    macro->is_expanding = true;
    expand(way, slice_of(&substituted), out);
    macro->is_expanding = false;
    way->depth--;
    bytes_free(&substituted);
    *text = rest;
    return true;
}

static void expand(struct way *way, struct slice text, struct bytes *out)
{
    text = slice_trim(text);
    for (struct token token; out->size <= BOUND_NAME && (token = token_next(&text)).kind != TOKEN_END;) {
        struct macro *macro = NULL;

        if (token.kind == TOKEN_WORD)
            HASH_FIND(hh, way->table, token.text.data, token.text.size, macro);
        bytes_add(out, " ", token.after_space);
        if (!expand_macro(way, macro, &text, out))
            bytes_add_slice(out, token.text);
    }
}

void macros_expand(struct macro *table, struct slice text, struct bytes *expansions)
{
    struct way way = {.table = table};
    struct bytes one = {0};
    unsigned tried = 0;

    do {
        one.size = way.steps = 0;
        expand(&way, text, &one);
        bytes_add_text(expansions, bytes_text(&one));
        bytes_add(expansions, "", 1);
    } while (++tried < MOST_WAYS && next_way(&way));
    bytes_free(&one);
}
