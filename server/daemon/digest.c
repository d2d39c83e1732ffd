/* Digests. Any thread. */
#include "server/daemon/digest.h"

#include <gnutls/crypto.h>
#include <stdlib.h>
#include <string.h>

static struct digest hex_of(uint8_t *raw)
{
    struct digest digest;

    gnutls_hex_encode(&(gnutls_datum_t){raw, DIGEST_LENGTH / 2}, digest.hex, &(size_t){sizeof digest.hex});
    return digest;
}

struct digest digest_of(const struct slice *parts, size_t count)
{
    uint8_t raw[DIGEST_LENGTH / 2];
    gnutls_hash_hd_t hash;

    /* Going on without a digest would match the wrong token or the wrong program. */
    if (gnutls_hash_init(&hash, GNUTLS_DIG_SHA256))
        abort();
    for (size_t i = 0; i < count; i++)
        gnutls_hash(hash, parts[i].data, parts[i].size);
    gnutls_hash_deinit(hash, raw);
    return hex_of(raw);
}

struct digest digest_random(void)
{
    uint8_t raw[DIGEST_LENGTH / 2];

    if (gnutls_rnd(GNUTLS_RND_KEY, raw, sizeof raw))
        abort();
    return hex_of(raw);
}

bool digest_is_hex(const char *text)
{
    return strspn(text, "0123456789abcdef") == DIGEST_LENGTH && !text[DIGEST_LENGTH];
}
