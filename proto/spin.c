/* Polling for a bounded moment before sleeping. Any thread. */
#include "proto/spin.h"

#include "proto/clock.h"

#include <sched.h>

#define MOMENT_NS (150 * MICROSECOND_NS)
#define LOST_SLICE_NS (700 * MICROSECOND_NS)
#define SHORTEST_PAUSE_NS MILLISECOND_NS
#define LONGEST_PAUSE_NS (256 * MILLISECOND_NS)

/* On a busy core a yield gives away a whole time slice, while a sleeper is woken at once. So a thread that loses a
 * slice stops polling for a while, and for twice as long if it loses the next one soon after. */
static _Thread_local int64_t paused_until_ns, pause_ns;

static void pause_polling(int64_t started_ns, int64_t now_ns)
{
    bool again_soon = started_ns - paused_until_ns < 4 * LOST_SLICE_NS;

    if (!again_soon)
        pause_ns = SHORTEST_PAUSE_NS;
    else if (pause_ns < LONGEST_PAUSE_NS)
        pause_ns *= 2;
    paused_until_ns = now_ns + pause_ns;
}

void spin_rest(void)
{
    paused_until_ns = clock_deadline(2 * SHORTEST_PAUSE_NS);
}

bool spin_again(struct spin *spin)
{
    int64_t started_ns = clock_now_ns();

    if (!spin->until_ns)
        spin->until_ns = started_ns + MOMENT_NS;
    if (started_ns >= spin->until_ns || started_ns < paused_until_ns)
        return false;
    sched_yield();
    int64_t now_ns = clock_now_ns();
    if (now_ns - started_ns > LOST_SLICE_NS)
        pause_polling(started_ns, now_ns);
    return true;
}
