/* What keeps a worker, and so any kernel or #include, away from the rest of the machine. */
#pragma once

#include "proto/ledger.h"
#include "proto/status.h"

/* Gives up the user's rights and enters the sandbox. The process must have no other thread yet. Afterwards it can
 * change only its current folder and `cache`, and read only those and what drivers need, `driver_paths` included. */
cl_int sandbox_enter(const struct ledger *ledger, const char *cache, char *const *driver_paths,
                     struct failure *failure);

/* Returns a Landlock ruleset for the above, or -1. */
int sandbox_files(const char *cache, char *const *driver_paths);

/* Installs the seccomp filter. Returns 0 or a negative errno. */
int sandbox_system_calls(void);
