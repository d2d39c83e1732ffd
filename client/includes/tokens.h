/* Just enough of C's lexer to find and read preprocessing directives. Any thread. */
#pragma once

#include "proto/bytes.h"

enum token_kind { TOKEN_END, TOKEN_NEWLINE, TOKEN_WORD, TOKEN_STRING, TOKEN_OTHER };

struct token {
    enum token_kind kind;
    struct slice text;
    bool after_space; /* comments count as space */
};

/* Takes the next token off `text`, skipping space, comments and escaped line ends. */
struct token token_next(struct slice *text);

bool token_is(struct token token, const char *text);

/* Takes the rest of the logical line off `text`, and returns it without its end. */
struct slice token_rest_of_line(struct slice *text);
