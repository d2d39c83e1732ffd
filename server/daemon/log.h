/* The log: one line for each event, on standard error. Any thread. */
#pragma once

#include <stdbool.h>

/* Returns false unless `format` is "text" or "json". */
bool log_open(const char *format);

/* Takes names and values, both strings, and then NULL. Values are escaped, so they may be users' text. */
void log_event(const char *event, ...) __attribute__((sentinel));
