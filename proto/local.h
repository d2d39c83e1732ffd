/* How a user's clients find the admin token of a daemon that the same user runs on the same machine. */
#pragma once

#include "proto/bytes.h"

#define DEFAULT_PORT "7841"

/* Appends telecl's folder in the user's XDG state folder. Returns false if the environment names none. */
bool local_state_folder(struct bytes *path);

/* Appends the path of the link that leads to the token of the daemon on this port. There is one for each port, so
 * that a token never goes to somebody else's server. */
bool local_token_link(struct bytes *path, unsigned port);
