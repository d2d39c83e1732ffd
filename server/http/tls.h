/* The server's key and certificate: the administrator's, or a pair that it makes once and that clients pin. */
#pragma once

#include "server/daemon/daemon.h"

enum { TLS_PIN_LENGTH = 43 };

/* TLS 1.2 or later. AES-128-GCM is the fastest cipher wherever the processor helps. */
#define TLS_PRIORITIES                                                                                                 \
    "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:+CHACHA20-POLY1305:-RSA:%"       \
    "SERVER_PRECEDENCE"

struct tls {
    struct bytes key, certificate; /* PEM */
    /* The SHA-256 of the public key, in base64url. It is empty for the administrator's, which may be renewed. */
    char pin[TLS_PIN_LENGTH + 1];
};

cl_int tls_open(struct tls *tls, const struct daemon *daemon, struct failure *failure);
