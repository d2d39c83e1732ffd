/* Answers a worker's requests for artifacts: from the cache, or from a compiler. */
#pragma once

#include "server/daemon/process.h"

/* Serves a worker until it is gone or sends anything but such a request. Runs in the process's own thread. */
void compiler_serve(struct process *worker);
