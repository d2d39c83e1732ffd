/* Splits build options. Any thread. */
#include "client/includes/options.h"

#include <ctype.h>
#include <string.h>

/* Takes a word off `*rest`. Double quotes keep spaces in it. */
static struct slice take_word(const char **rest)
{
    const char *start = *rest;
    bool quoted = false;

    while (isspace((unsigned char)*start))
        start++;
    for (*rest = start; **rest && (quoted || !isspace((unsigned char)**rest)); ++*rest)
        if (**rest == '\\' && (*rest)[1])
            ++*rest;
        else
            quoted ^= **rest == '"';
    return (struct slice){start, (size_t)(*rest - start)};
}

/* As a shell would: without its quotes, but with what a backslash escapes. */
static void add_unquoted(struct bytes *out, struct slice word)
{
    const char *letters = word.data;

    for (size_t i = 0; i < word.size; i++)
        if (letters[i] == '\\' && i + 1 < word.size && strchr("\" ", letters[i + 1]))
            bytes_add(out, &letters[++i], 1);
        else if (letters[i] != '"')
            bytes_add(out, &letters[i], 1);
}

static void add_definition(struct bytes *out, struct slice word, void (*add)(struct bytes *, struct slice))
{
    size_t start = out->size;

    add(out, word);
    uint8_t *equals = out->size > start ? memchr(out->data + start, '=', out->size - start) : NULL;
    if (equals)
        *equals = ' ';
    bytes_add_text(out, equals ? "" : " 1");
    bytes_add(out, "", 1);
}

void options_split(const char *options, struct split_options *split)
{
    *split = (struct split_options){0};
    for (const char *rest = options ? options : "", *before = rest; *rest; before = rest) {
        struct slice word = take_word(&rest);
        const char *letters = word.data;
        char flag = word.size >= 2 && letters[0] == '-' ? letters[1] : '\0';

        if (flag == 'I' || flag == 'D')
            word = word.size > 2 ? (struct slice){letters + 2, word.size - 2} : take_word(&rest);
        if (flag == 'I' && word.size) {
            add_unquoted(&split->folders, word);
            bytes_add(&split->folders, "", 1);
            continue;
        }
        bytes_add(&split->kept, before, (size_t)(rest - before));
        /* Drivers differ on whether a value's quotes are part of it, so both readings count. */
        if (flag == 'D')
            add_definition(&split->definitions, word, bytes_add_slice);
        if (flag == 'D' && memchr(word.data, '"', word.size))
            add_definition(&split->definitions, word, add_unquoted);
    }
}

void split_options_free(struct split_options *split)
{
    bytes_free(&split->kept);
    bytes_free(&split->folders);
    bytes_free(&split->definitions);
}
