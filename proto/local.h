/* How a user's clients find the admin token of a daemon that the same user runs on the same machine. */
#pragma once

#include "proto/bytes.h"

#define DEFAULT_PORT "7841"

/* Appends telecl's folder in the user's XDG state folder. Returns false if the environment names none. */
bool local_state_folder(struct bytes *path);

/* Appends the path of the link that leads to the "token" or the "pin" of the daemon on this port. Each port has its
 * own, so that a token never goes to somebody else's server. */
bool local_link(struct bytes *path, unsigned port, const char *what);
