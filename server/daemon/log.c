/* Writes log lines. Any thread. */
#include "server/daemon/log.h"

#include "server/daemon/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool as_json;

bool log_open(const char *format)
{
    as_json = strcmp(format, "json") == 0;
    return as_json || strcmp(format, "text") == 0;
}

static void add_quoted(struct bytes *line, const char *value)
{
    json_t *string = text_json_of(value);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

    bytes_add_text(line, quoted ? quoted : "\"\"");
    free(quoted);
    json_decref(string);
}

void log_event(const char *event, ...)
{
    struct bytes line = {0};
    char stamp[32];
    struct tm parts;
    va_list pairs;

    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    bytes_printf(&line, as_json ? "{\"time\":\"%s\",\"event\":\"%s\"" : "%s %s", stamp, event);
    va_start(pairs, event);
    for (const char *name; (name = va_arg(pairs, const char *));) {
        bytes_printf(&line, as_json ? ",\"%s\":" : " %s=", name);
        add_quoted(&line, va_arg(pairs, const char *));
    }
    va_end(pairs);
    bytes_add_text(&line, as_json ? "}\n" : "\n");
    fputs(bytes_text(&line), stderr);
    bytes_free(&line);
}
