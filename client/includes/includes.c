/* Follows a source's #include directives, and rewrites them. Any thread.
 *
 * Header number N travels as "telecl-N.h", so that the recipe, and with it the cache's key, does not depend on where
 * the files lie. A computed directive may lead to several files. It is left as it is, and each name that it may
 * compute gets a stub which includes the right file. An absolute name can have no stub, so a directive that can only
 * compute that one is rewritten instead. */
#include "client/includes/includes.h"

#include "client/includes/files.h"
#include "client/includes/macros.h"
#include "client/includes/options.h"
#include "client/includes/tokens.h"
#include "proto/containers.h"
#include "proto/recipe.h"

#include <stdlib.h>
#include <string.h>

#define HEADER_NAME "telecl-%zu.h"

struct directive {
    struct slice operand; /* in its file's text */
    struct file *target;  /* what to rewrite it to, if anything */
};

struct stub {
    struct bytes name;
    const struct file *target; /* NULL if the name leads to different files from different places */
    UT_hash_handle hh;
};

struct gathering {
    struct files files;
    struct macro *macros;
    struct stub *stubs;
};

/* Returns the name in "name" or <name>, or nothing. */
static struct slice name_in(struct slice operand, bool *quoted)
{
    struct slice rest = operand;
    struct token first = token_next(&rest);
    const char *start = first.text.data;
    const char *end = first.kind == TOKEN_END ? NULL : (const char *)operand.data + operand.size;

    *quoted = first.kind == TOKEN_STRING;
    const char *close =
        *quoted || token_is(first, "<") ? memchr(start + 1, *quoted ? '"' : '>', (size_t)(end - start - 1)) : NULL;
    return close ? (struct slice){start + 1, (size_t)(close - start - 1)} : (struct slice){0};
}

static void add_directive(struct file *file, struct slice operand)
{
    bytes_add(&file->directives, &(struct directive){operand}, sizeof(struct directive));
}

/* __has_include(NAME) is rewritten like a directive, so that it finds what a directive would. */
static void scan_condition(struct file *file, struct slice line)
{
    for (struct token token; (token = token_next(&line)).kind != TOKEN_END;) {
        if (!token_is(token, "__has_include") || !token_is(token_next(&line), "("))
            continue;
        const char *close = memchr(line.data, ')', line.size);
        if (close)
            add_directive(file, (struct slice){line.data, (size_t)(close - (const char *)line.data)});
    }
}

static void scan(struct gathering *gathering, struct file *file)
{
    for (struct slice text = file->text; text.size;) {
        struct slice line = token_rest_of_line(&text);

        if (!token_is(token_next(&line), "#"))
            continue;
        struct token keyword = token_next(&line);
        if (token_is(keyword, "include"))
            add_directive(file, line);
        else if (token_is(keyword, "if") || token_is(keyword, "elif"))
            scan_condition(file, line);
        else if (token_is(keyword, "define") && !macros_define(&gathering->macros, line))
            fail_for_memory(gathering->files.failure);
    }
}

static struct file *find(struct gathering *gathering, struct file *includer, struct slice operand, struct bytes *name)
{
    bool quoted;

    name->size = 0;
    bytes_add_slice(name, name_in(operand, &quoted));
    return name->size ? files_find(&gathering->files, includer, bytes_text(name), quoted) : NULL;
}

static void add_stub(struct gathering *gathering, struct slice name, const struct file *target)
{
    struct stub *stub;

    HASH_FIND(hh, gathering->stubs, name.data, name.size, stub);
    if (stub) {
        stub->target = stub->target == target ? target : NULL;
    } else if ((stub = calloc(1, sizeof *stub))) {
        stub->target = target;
        bytes_add_slice(&stub->name, name);
        bytes_text(&stub->name);
        HASH_ADD_KEYPTR(hh, gathering->stubs, stub->name.data, stub->name.size, stub);
    }
}

static void resolve_computed(struct gathering *gathering, struct file *file, struct directive *directive)
{
    struct bytes expansions = {0}, name = {0};
    struct file *only = NULL;
    bool several = false, needs_rewriting = false;

    macros_expand(gathering->macros, directive->operand, &expansions);
    for (size_t at = 0; at < expansions.size;) {
        struct slice expansion = slice_of_text((const char *)expansions.data + at);
        struct file *target = find(gathering, file, expansion, &name);

        at += expansion.size + 1;
        if (!target)
            continue;
        several |= only && only != target;
        only = target;
        if (recipe_name_is_inside(bytes_text(&name)))
            add_stub(gathering, slice_of(&name), target);
        else
            needs_rewriting = true;
    }
    directive->target = needs_rewriting && !several ? only : NULL;
    bytes_free(&expansions);
    bytes_free(&name);
}

static void resolve(struct gathering *gathering, struct file *file)
{
    struct directive *directives = (void *)file->directives.data;
    struct bytes name = {0};

    for (size_t i = 0; i < file->directives.size / sizeof *directives; i++) {
        if (!name_in(directives[i].operand, &(bool){false}).size)
            resolve_computed(gathering, file, &directives[i]);
        else if (!directives[i].target)
            directives[i].target = find(gathering, file, directives[i].operand, &name);
    }
    bytes_free(&name);
}

/* A new file may define a macro that an earlier file's directive computes with, so this goes round until none comes. */
static void follow(struct gathering *gathering)
{
    struct files *files = &gathering->files;
    struct file *file;

    for (size_t scanned = 0; scanned < files->count && !files->failure->status;) {
        DL_FOREACH (files->list, file)
            if (file->number == scanned) {
                scan(gathering, file);
                scanned++;
            }
        DL_FOREACH (files->list, file)
            if (file->number < scanned)
                resolve(gathering, file);
    }
}

static void add_line_mark(struct bytes *out, struct slice name)
{
    bytes_add_text(out, "#line 1 \"");
    for (const char *letter = name.data; letter < (const char *)name.data + name.size; letter++)
        bytes_printf(out, *letter == '"' || *letter == '\\' || *letter == '\n' ? "\\%03o" : "%c", *letter);
    bytes_add_text(out, "\"\n");
}

static void add_rewritten(struct bytes *out, const struct file *file)
{
    const struct directive *directives = (const void *)file->directives.data;
    const char *at = file->text.data;

    if (file->shown.size)
        add_line_mark(out, slice_of(&file->shown));
    for (size_t i = 0; i < file->directives.size / sizeof *directives; i++) {
        const char *operand = directives[i].operand.data;

        if (!directives[i].target)
            continue;
        bytes_add(out, at, (size_t)(operand - at));
        bytes_printf(out, " \"" HEADER_NAME "\"", directives[i].target->number);
        for (at = operand; at < operand + directives[i].operand.size; at++)
            bytes_add_text(out, *at == '\n' ? " \\\n" : "");
    }
    if (at)
        bytes_add(out, at, file->text.size - (size_t)(at - (const char *)file->text.data));
}

static void add_header(struct bytes *list, struct bytes *name, struct bytes *text)
{
    codec_encode(list, header_shape(), &(struct header){bytes_text(name), slice_of(text)});
    list->failed |= name->failed || text->failed;
    text->size = 0;
}

static void add_headers(struct gathering *gathering, struct bytes *list)
{
    struct bytes name = {0}, text = {0};

    for (const struct file *file = gathering->files.list->next; file; file = file->next) {
        name.size = 0;
        bytes_printf(&name, HEADER_NAME, file->number);
        add_rewritten(&text, file);
        add_header(list, &name, &text);
    }
    for (struct stub *stub = gathering->stubs; stub; stub = stub->hh.next) {
        if (stub->target)
            bytes_printf(&text, "#include <" HEADER_NAME ">\n", stub->target->number);
        else
            bytes_add_text(&text, "#error telecl cannot tell which file this computed name means\n");
        add_header(list, &stub->name, &text);
    }
    bytes_free(&name);
    bytes_free(&text);
}

static void gathering_free(struct gathering *gathering)
{
    struct stub *stub, *next;

    HASH_ITER (hh, gathering->stubs, stub, next) {
        HASH_DELETE(hh, gathering->stubs, stub);
        bytes_free(&stub->name);
        free(stub);
    }
    macros_free(&gathering->macros);
    files_free(&gathering->files);
}

cl_int includes_gather(const struct includes_request *request, struct gathered *gathered, struct failure *failure)
{
    struct split_options options;

    *gathered = (struct gathered){0};
    failure->status = CL_SUCCESS;
    options_split(request->options, &options);
    struct gathering gathering = {.files = {request, slice_of(&options.folders), .failure = failure}};
    for (size_t at = 0; at < options.definitions.size; at += strlen((const char *)options.definitions.data + at) + 1)
        macros_define(&gathering.macros, slice_of_text((const char *)options.definitions.data + at));
    files_open(&gathering.files);
    follow(&gathering);
    if (!failure->status) {
        add_rewritten(&gathered->source, gathering.files.list);
        add_headers(&gathering, &gathered->headers);
        bytes_add_slice(&gathered->options, slice_trim(slice_of(&options.kept)));
        gathered->recipe =
            (struct recipe){slice_of(&gathered->source), bytes_text(&gathered->options), slice_of(&gathered->headers)};
    }
    if (gathered->source.failed || gathered->headers.failed || gathered->options.failed || options.kept.failed)
        fail_for_memory(failure);
    gathering_free(&gathering);
    split_options_free(&options);
    return failure->status;
}

void gathered_free(struct gathered *gathered)
{
    bytes_free(&gathered->source);
    bytes_free(&gathered->options);
    bytes_free(&gathered->headers);
}
