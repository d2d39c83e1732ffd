/* Tells people and the user's own clients how to reach the server. */
#pragma once

#include "server/http/server.h"

/* Writes the admin's connection string to the state folder, and the links that proto/local.h describes. */
void advert_post(const struct server *server);
void advert_remove(const struct server *server);

/* Appends a connection string. `token` may be empty. */
void advert_connection(const struct server *server, struct slice token, const char *authority, struct bytes *out);
