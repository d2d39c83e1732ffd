/* Carries a command stream between a TLS connection and a worker, which must never hold the connection's keys. */
#pragma once

#include <gnutls/gnutls.h>

/* Returns when either socket has ended. The session is not usable afterwards. */
void relay_run(gnutls_session_t session, int client, int worker);
