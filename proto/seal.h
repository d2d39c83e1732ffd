/* Program binaries as clients get them. A damaged or foreign binary can kill a driver, so each is an artifact
 * behind a checksum and the identity of its device. */
#pragma once

#include "proto/commands.h"

void seal_add(struct bytes *out, struct slice device_facts, const struct artifact *artifact);

/* Whether `sealed` is whole and was made for such a device. `artifact` points into it. */
bool seal_open(struct slice sealed, struct slice device_facts, struct artifact *artifact);
