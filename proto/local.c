/* Paths in the user's state folder. Any thread. */
#include "proto/local.h"

#include <stdlib.h>

bool local_state_folder(struct bytes *path)
{
    const char *state = secure_getenv("XDG_STATE_HOME"), *home = secure_getenv("HOME");

    if (state && state[0] == '/')
        bytes_printf(path, "%s/telecl", state);
    else if (home && home[0])
        bytes_printf(path, "%s/.local/state/telecl", home);
    return path->size && !path->failed;
}

bool local_link(struct bytes *path, unsigned port, const char *what)
{
    if (!local_state_folder(path))
        return false;
    bytes_printf(path, "/ports/%u.%s", port, what);
    return !path->failed;
}
