/* Makes any bytes valid UTF-8. Any thread. */
#include "server/daemon/text.h"

#include <unistr.h>

void text_add_utf8(struct bytes *out, struct slice text)
{
    const uint8_t *next = text.data;

    for (size_t left = text.size; left;) {
        const uint8_t *stray = u8_check(next, left);
        size_t valid = stray ? (size_t)(stray - next) : left;
        uint8_t encoded[2];

        bytes_add(out, next, valid);
        if (!stray)
            return;
        bytes_add(out, encoded, (size_t)u8_uctomb(encoded, *stray, sizeof encoded));
        next = stray + 1;
        left -= valid + 1;
    }
}

json_t *text_json(struct slice text)
{
    struct bytes valid = {0};

    text_add_utf8(&valid, text);
    json_t *string = valid.failed ? NULL : json_stringn_nocheck(bytes_text(&valid), valid.size);
    bytes_free(&valid);
    return string;
}

json_t *text_json_of(const char *text)
{
    return text_json(slice_of_text(text));
}
