/* Files start with a #line that names them. NVIDIA's compiler ignores that in its messages, so their places are put
 * right here. Builder's thread. */
#include "server/worker/build_log.h"

#include "proto/bounds.h"

#include <stdlib.h>
#include <string.h>

struct place {
    struct slice name;
    unsigned long marks; /* lines before the user's first */
};

static bool skip(struct slice *text, const char *start)
{
    size_t length = strlen(start);

    if (text->size < length || memcmp(text->data, start, length) != 0)
        return false;
    *text = (struct slice){(const char *)text->data + length, text->size - length};
    return true;
}

static struct place follow_mark(struct slice text, struct place place)
{
    const char *end = skip(&text, "#line 1 \"") ? memmem(text.data, text.size, "\"\n", 2) : NULL;

    return end ? (struct place){{text.data, (size_t)(end - (const char *)text.data)}, place.marks + 1} : place;
}

/* Takes one of the recipe's files off the front of a line. */
static struct place take_file(struct slice *line, const struct recipe *recipe)
{
    struct slice headers = recipe->headers, rest = *line;
    struct header header;

    if (skip(line, "<kernel>:"))
        return follow_mark(recipe->source, (struct place){slice_of_text("<source>"), 1});
    for (bool is_header = skip(&rest, "./"); is_header && codec_next(&headers, header_shape(), &header);) {
        struct slice after = rest;
        if (skip(&after, header.name) && skip(&after, ":")) {
            *line = after;
            return follow_mark(header.text, (struct place){slice_of_text(header.name)});
        }
    }
    return (struct place){0};
}

static void add_line(struct bytes *log, struct slice line, const struct recipe *recipe)
{
    static const char included[] = "In file included from ";

    if (skip(&line, included))
        bytes_add_text(log, included);
    struct place place = take_file(&line, recipe);
    if (place.name.data) {
        char *rest;
        unsigned long number = strtoul(line.data, &rest, 10);
        bytes_add_slice(log, place.name);
        bytes_printf(log, ":%lu", number > place.marks ? number - place.marks : number);
        size_t digits = (size_t)(rest - (const char *)line.data);
        line = (struct slice){rest, digits < line.size ? line.size - digits : 0};
    }
    bytes_add_slice(log, line);
}

void build_log_read(cl_program program, cl_device_id device, const struct recipe *recipe, struct bytes *log)
{
    size_t size = 0;
    char *text = program && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size)
                     ? calloc(size + 1, 1)
                     : NULL;

    log->size = 0;
    if (text && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, text, NULL))
        for (const char *line = text, *end; *line && log->size < BOUND_LOG; line = end) {
            end = strchrnul(line, '\n');
            end += *end != '\0';
            add_line(log, (struct slice){line, (size_t)(end - line)}, recipe);
        }
    log->size = log->size < BOUND_LOG ? log->size : BOUND_LOG;
    free(text);
}
