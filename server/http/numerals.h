/* Numbers as JSON text, with the fewest digits that read back as the same value of their type. Any thread. */
#pragma once

#include "proto/bytes.h"
#include "proto/element.h"

void numerals_add(struct bytes *out, enum scalar scalar, struct number number);
