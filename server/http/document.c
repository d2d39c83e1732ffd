/* Reads and writes JSON text. Any thread. */
#include "server/http/document.h"

#include "server/daemon/text.h"

#include <string.h>

/* No valid string starts with this byte. */
static const char RAW_MARK = '\xff';

struct census {
    size_t depth, values, lists, members;
};

/* Returns the index of the quote that ends the string which starts at `i`. */
static size_t skip_string(const char *text, size_t size, size_t i)
{
    while (++i < size && text[i] != '"')
        i += text[i] == '\\';
    return i;
}

static cl_int check_limits(struct slice text, struct failure *failure)
{
    const char *letters = text.data;
    struct census census = {0};

    for (size_t i = 0; i < text.size && census.depth <= DOCUMENT_DEPTH; i++) {
        char letter = letters[i];

        if (letter == '"')
            i = skip_string(letters, text.size, i);
        census.values += letter == ',';
        census.lists += letter == '[';
        census.members += letter == ':' || letter == '{';
        census.depth += letter == '[' || letter == '{';
        census.depth -= census.depth && (letter == ']' || letter == '}');
    }
    if (census.depth > DOCUMENT_DEPTH)
        return fail(failure, STATUS_BAD_REQUEST, "body: JSON nests at most %d deep", DOCUMENT_DEPTH);
    if (census.values > DOCUMENT_VALUES || census.lists > DOCUMENT_LISTS || census.members > DOCUMENT_MEMBERS)
        return fail(failure, STATUS_TOO_LARGE,
                    "body: JSON holds at most %d values, %d lists and %d objects and members; send large data as "
                    "base64 or raw bytes",
                    DOCUMENT_VALUES, DOCUMENT_LISTS, DOCUMENT_MEMBERS);
    return CL_SUCCESS;
}

static json_t *parse(struct slice text, json_error_t *error)
{
    return json_loadb(text.size ? text.data : "", text.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, error);
}

static void explain(struct slice text, const json_error_t *error, struct failure *failure)
{
    const char *hint = "";

    if (memchr(text.data, '\0', text.size < 4 ? text.size : 4))
        hint = "; if the file is UTF-16, save it as UTF-8";
    else if (json_error_code(error) == json_error_numeric_overflow)
        hint = "; write a large integer as a string";
    else if (strstr(error->text, "'NaN'") || strstr(error->text, "Infinity'"))
        hint = "; write NaN and Infinity as strings";
    fail(failure, STATUS_BAD_REQUEST, "body: invalid JSON at line %d, column %d: %s%s", error->line, error->column,
         error->text, hint);
}

json_t *document_read(struct slice text, struct failure *failure)
{
    json_error_t error;

    text = slice_without_mark(text);
    if (check_limits(text, failure))
        return NULL;
    json_t *document = parse(text, &error);
    if (!document && json_error_code(&error) == json_error_invalid_utf8) {
        struct bytes valid = {0};

        text_add_utf8(&valid, text);
        document = parse(slice_of(&valid), &error);
        bytes_free(&valid);
    }
    if (!document)
        explain(text, &error, failure);
    return document;
}

void document_raw_open(struct bytes *text)
{
    bytes_add(text, &RAW_MARK, 1);
}

json_t *document_raw(const struct bytes *text)
{
    return text->failed ? NULL : json_stringn_nocheck((const char *)text->data, text->size);
}

static int add_text(const char *text, size_t size, void *out)
{
    bytes_add(out, text, size);
    return 0;
}

static void write_members(struct bytes *out, json_t *object)
{
    const char *name, *separator = "";
    json_t *member;

    json_object_foreach (object, name, member) {
        json_t *quoted = text_json_of(name);

        bytes_add_text(out, separator);
        document_write(out, quoted);
        bytes_add_text(out, ": ");
        document_write(out, member);
        json_decref(quoted);
        separator = ", ";
    }
}

void document_write(struct bytes *out, json_t *value)
{
    enum { REAL_DIGITS = 15 };

    if (json_is_object(value)) {
        bytes_add_text(out, "{");
        write_members(out, value);
        bytes_add_text(out, "}");
    } else if (json_is_array(value)) {
        bytes_add_text(out, "[");
        for (size_t i = 0; i < json_array_size(value); i++) {
            bytes_add_text(out, i ? ", " : "");
            document_write(out, json_array_get(value, i));
        }
        bytes_add_text(out, "]");
    } else if (json_is_string(value) && json_string_value(value)[0] == RAW_MARK) {
        bytes_add(out, json_string_value(value) + 1, json_string_length(value) - 1);
    } else if (json_dump_callback(value, add_text, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(REAL_DIGITS))) {
        out->failed = true;
    }
}

static int add_to_excerpt(const char *text, size_t size, void *context)
{
    struct excerpt *excerpt = context;
    size_t length = strlen(excerpt->text), room = sizeof excerpt->text - sizeof "..." - length;

    snprintf(excerpt->text + length, sizeof excerpt->text - length, "%.*s%s", (int)(size < room ? size : room), text,
             size > room ? "..." : "");
    return size > room ? -1 : 0;
}

struct excerpt document_excerpt(const json_t *value)
{
    struct excerpt excerpt = {""};

    json_dump_callback(value, add_to_excerpt, &excerpt, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return excerpt;
}
