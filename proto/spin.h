/* Polling for a bounded moment before sleeping. Waking a sleeping core costs more than a whole small launch. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zero it to start a new moment. */
struct spin {
    int64_t until_ns;
};

/* Lets other threads run. Returns true if the caller should look again, and false if it should sleep. */
bool spin_again(struct spin *spin);

/* Has this thread sleep without polling for the next moments, as its core is known to be wanted. */
void spin_rest(void);
