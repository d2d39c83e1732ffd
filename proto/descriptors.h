/* Descriptors on their way between the daemon and a worker, one in each message. Neither call blocks. */
#pragma once

#include <stdbool.h>

bool descriptor_send(int channel, int fd);

/* Returns -1 if none has come. */
int descriptor_receive(int channel);
