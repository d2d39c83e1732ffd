/* Macros, for an #include whose name is computed. Without evaluating conditionals it is not known which definition of
 * a name holds, if any, so every one is kept and each is tried. Any thread. */
#pragma once

#include "proto/bytes.h"

struct macro;

/* `definition` is what follows #define, and must outlive the table. Returns false if memory is short. */
bool macros_define(struct macro **table, struct slice definition);
void macros_free(struct macro **table);

/* Appends what `text` may expand to, each with a NUL after it. It tries a bounded number of ways. */
void macros_expand(struct macro *table, struct slice text, struct bytes *expansions);
