/* Reads and writes between a box of a memory object and the program's memory. Both are checked already. Any thread. */
#pragma once

#include "client/icd/memory.h"

cl_int transfer_read(struct enqueue enqueue, cl_mem memory, const struct box *box, struct region host);
cl_int transfer_write(struct enqueue enqueue, cl_mem memory, const struct box *box, struct region host);

/* Checks the object's host access, and then does one of those. */
cl_int transfer(struct enqueue enqueue, enum direction direction, cl_mem memory, const struct box *box,
                struct region host);
