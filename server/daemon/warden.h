/* Holds workers to their limits from outside, since a kernel can do as it likes inside one. */
#pragma once

#include "server/daemon/daemon.h"

/* Stops each worker that is past a limit. One thread calls it, every tick. */
void warden_patrol(struct daemon *daemon);
