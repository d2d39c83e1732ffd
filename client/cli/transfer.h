/* Moves a buffer's contents, with a progress bar if that takes long and standard error is a terminal. These die on
 * failure. */
#pragma once

#include <telecl.h>

void transfer_up(telecl_buffer *buffer, const char *label, const char *data);
void transfer_down(telecl_buffer *buffer, const char *label, char *data);
