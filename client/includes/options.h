/* The parts of build options that bear on #include. Any thread. */
#pragma once

#include "proto/bytes.h"

struct split_options {
    struct bytes kept;        /* the options without each -I */
    struct bytes folders;     /* each with a NUL after it */
    struct bytes definitions; /* each -D as what follows #define, with a NUL after it */
};

void options_split(const char *options, struct split_options *split);
void split_options_free(struct split_options *split);
