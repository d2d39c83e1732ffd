/* A lexer for directives. Any thread. */
#include "client/includes/tokens.h"

#include <ctype.h>
#include <string.h>

static bool starts_with(const char *at, const char *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

/* The length of an escaped line end at `at`, or 0. */
static size_t splice_length(const char *at, const char *end)
{
    if (*at != '\\')
        return 0;
    return starts_with(at, end, "\\\r\n") ? 3 : starts_with(at, end, "\\\n") ? 2 : 0;
}

static const char *skip_line_comment(const char *at, const char *end)
{
    while (at < end && *at != '\n')
        at += splice_length(at, end) ? splice_length(at, end) : 1;
    return at;
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end) {
        if (*at == '/' && starts_with(at, end, "/*")) {
            const char *close = memmem(at + 2, (size_t)(end - at - 2), "*/", 2);
            at = close ? close + 2 : end;
        } else if (*at == '/' && starts_with(at, end, "//")) {
            at = skip_line_comment(at, end);
        } else if (splice_length(at, end)) {
            at += splice_length(at, end);
        } else if (*at != '\n' && isspace((unsigned char)*at)) {
            at++;
        } else {
            break;
        }
    }
    return at;
}

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter & 0x80;
}

/* A quote that is never closed ends with its line, as in the text of an #error. */
static const char *skip_quoted(const char *at, const char *end)
{
    char quote = *at++;

    while (at < end && *at != quote && *at != '\n')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at < end && *at == quote ? at + 1 : at;
}

struct token token_next(struct slice *text)
{
    if (!text->size)
        return (struct token){TOKEN_END, *text};
    const char *end = (const char *)text->data + text->size, *start = skip_space(text->data, end), *at = start;
    struct token token = {TOKEN_OTHER, .after_space = start != text->data};

    if (at == end) {
        token.kind = TOKEN_END;
    } else if (is_word_letter(*at)) {
        token.kind = TOKEN_WORD;
        while (at < end && is_word_letter(*at))
            at++;
    } else if (*at == '"' || *at == '\'') {
        token.kind = *at == '"' ? TOKEN_STRING : TOKEN_OTHER;
        at = skip_quoted(at, end);
    } else {
        token.kind = *at == '\n' ? TOKEN_NEWLINE : TOKEN_OTHER;
        at += *at == '#' && starts_with(at, end, "##") ? 2 : 1;
    }
    token.text = (struct slice){start, (size_t)(at - start)};
    *text = (struct slice){at, (size_t)(end - at)};
    return token;
}

bool token_is(struct token token, const char *text)
{
    return slice_equals(token.text, slice_of_text(text));
}

struct slice token_rest_of_line(struct slice *text)
{
    struct slice line = {text->data, 0};

    while (token_next(text).kind > TOKEN_NEWLINE)
        line.size = (size_t)((const char *)text->data - (const char *)line.data);
    return line;
}
