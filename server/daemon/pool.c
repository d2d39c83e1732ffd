/* The pool of waiting workers. Any thread. */
#include "server/daemon/pool.h"

#include <stdlib.h>

#define COMPILER_PATIENCE_NS (60 * SECOND_NS)
/* Starting a worker takes a core that the session which took the last one is about to need. */
#define REFILL_DELAY_NS (20 * MILLISECOND_NS)
#define RETRY_DELAY_NS SECOND_NS

enum { COMPILER_SEATS = 2, MOST_SPARES = 64 };

struct seat {
    enum role role;
    const struct token *token;
    struct process *process;
    int64_t used_ns, refill_ns;
};

struct pool {
    struct daemon *daemon;
    pthread_mutex_t mutex;
    struct seat seats[COMPILER_SEATS + MOST_SPARES];
    size_t seat_count;
};

/* Has a spare make its device's shared context now, which on a GPU is most of its start-up time. */
static void warm(struct process *process)
{
    object_id context = link_new_id(process->link, OBJECT_CONTEXT), device = ID_OF_DEVICE(0);
    struct failure ignored;

    for (uint32_t i = process->daemon->device_count; i-- > 0;)
        if (token_allows_device(process->token, i))
            device = ID_OF_DEVICE(i);
    link_submit(process->link, &(struct submission){COMMAND_OF(context_create, context, {&device, sizeof device})},
                &ignored);
    link_release(process->link, context);
    link_flush(process->link);
}

cl_int pool_open(struct daemon *daemon, struct failure *failure)
{
    static struct pool pool = {.mutex = PTHREAD_MUTEX_INITIALIZER};

    if (daemon->options.spares > MOST_SPARES)
        return fail(failure, STATUS_BAD_REQUEST, "--spares takes at most %d", MOST_SPARES);
    daemon->pool = &pool;
    pool.daemon = daemon;
    pool.seat_count = COMPILER_SEATS + daemon->options.spares;
    for (size_t i = 0; i < pool.seat_count; i++)
        pool.seats[i] = (struct seat){.role = i < COMPILER_SEATS ? ROLE_COMPILER : ROLE_SESSION,
                                      .token = tokens_admin(daemon->tokens)};
    return CL_SUCCESS;
}

void pool_adopt(struct pool *pool, struct process *first)
{
    if (pool->seat_count == COMPILER_SEATS) {
        process_discard(first);
        return;
    }
    warm(first);
    pthread_mutex_lock(&pool->mutex);
    pool->seats[COMPILER_SEATS].process = first;
    pthread_mutex_unlock(&pool->mutex);
}

void pool_close(struct pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    for (; pool->seat_count; pool->seat_count--)
        process_discard(pool->seats[pool->seat_count - 1].process);
    pthread_mutex_unlock(&pool->mutex);
}

/* The seat of this role that has gone longest without use. Needs the mutex. */
static struct seat *stalest_seat(struct pool *pool, enum role role, const struct token *holding)
{
    struct seat *stalest = NULL;

    for (struct seat *seat = pool->seats; seat < pool->seats + pool->seat_count; seat++) {
        bool fits = !holding || (seat->token == holding && seat->process && !seat->process->stopped);

        if (seat->role == role && fits && (!stalest || seat->used_ns < stalest->used_ns))
            stalest = seat;
    }
    return stalest;
}

struct process *pool_take(struct pool *pool, const struct token *token, enum role role, struct failure *failure)
{
    struct process *taken = NULL, *evicted = NULL;
    int64_t now_ns = clock_now_ns();

    pthread_mutex_lock(&pool->mutex);
    struct seat *seat = stalest_seat(pool, role, token);
    if (seat)
        taken = seat->process;
    else if (role == ROLE_SESSION && (seat = stalest_seat(pool, role, NULL)))
        evicted = seat->process;
    if (seat)
        *seat = (struct seat){role, token, NULL, role == ROLE_SESSION ? now_ns : 0, now_ns + REFILL_DELAY_NS};
    pthread_mutex_unlock(&pool->mutex);
    process_discard(evicted);
    return taken ? taken : process_start(pool->daemon, token, role, failure);
}

void pool_return(struct pool *pool, struct process *compiler)
{
    struct process *evicted = compiler;

    pthread_mutex_lock(&pool->mutex);
    struct seat *seat = compiler->worn ? NULL : stalest_seat(pool, ROLE_COMPILER, NULL);
    if (seat) {
        evicted = seat->process;
        *seat = (struct seat){ROLE_COMPILER, compiler->token, compiler, clock_now_ns(), 0};
    }
    pthread_mutex_unlock(&pool->mutex);
    process_discard(evicted);
}

/* Needs the mutex. Returns a worker to discard. */
static struct process *tend_seat(struct pool *pool, struct seat *seat, int64_t now_ns)
{
    struct process *process = seat->process;
    struct failure ignored;

    if (seat->token->revoked)
        seat->token = tokens_admin(pool->daemon->tokens);
    if (process && (process->stopped || process->token != seat->token || process->worn ||
                    (seat->role == ROLE_COMPILER && now_ns - seat->used_ns > COMPILER_PATIENCE_NS))) {
        *seat = (struct seat){seat->role, seat->token, NULL, 0, now_ns + RETRY_DELAY_NS};
        return process;
    }
    if (!process && seat->role == ROLE_SESSION && now_ns >= seat->refill_ns && !pool->daemon->draining) {
        seat->refill_ns = now_ns + RETRY_DELAY_NS;
        if ((seat->process = process_start(pool->daemon, seat->token, ROLE_SESSION, &ignored)))
            warm(seat->process);
    }
    return NULL;
}

void pool_tend(struct pool *pool)
{
    for (size_t i = 0; i < pool->seat_count; i++) {
        pthread_mutex_lock(&pool->mutex);
        struct process *finished = tend_seat(pool, &pool->seats[i], clock_now_ns());
        pthread_mutex_unlock(&pool->mutex);
        process_discard(finished);
    }
}
