/* Workers that wait for work: fresh spares for new sessions, and compilers between builds. A worker enters its
 * sandbox for one token before it loads a driver, so the spares go to the tokens that last opened a session.
 * Any thread. */
#pragma once

#include "server/daemon/process.h"

cl_int pool_open(struct daemon *daemon, struct failure *failure);

/* Takes the worker that listed the devices, as the first spare. */
void pool_adopt(struct pool *pool, struct process *first);
void pool_close(struct pool *pool);

/* Returns a waiting worker, or else a new one. */
struct process *pool_take(struct pool *pool, const struct token *token, enum role role, struct failure *failure);

/* Takes back a compiler. */
void pool_return(struct pool *pool, struct process *compiler);

/* Starts missing spares, and retires compilers that have waited long. */
void pool_tend(struct pool *pool);
