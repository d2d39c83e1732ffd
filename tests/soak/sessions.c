/* Runs verified jobs in many sessions at once, each of which is replaced from time to time.
 * usage: sessions COUNT SECONDS */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <telecl.h>
#include <time.h>

enum { MOST_SESSIONS = 256, MOST_WORDS = 100000, JOBS_PER_SESSION = 2000 };

static time_t end;
static atomic_ulong jobs, sessions, failures;

static bool job_is_right(telecl_session *session, telecl_program *program, uint32_t *words, unsigned *seed)
{
    size_t length = 1 + (size_t)rand_r(seed) % (rand_r(seed) % 8 ? 1000 : MOST_WORDS);
    uint32_t factor = (uint32_t)rand_r(seed);

    for (uint32_t i = 0; i < length; i++)
        words[i] = i ^ factor;
    telecl_buffer *buffer = telecl_buffer_new(session, "uint", length, words, 0);
    telecl_arg args[] = {telecl_mem(buffer), telecl_uint(factor)};
    bool right = !telecl_launch(program, NULL, &(telecl_grid){{length}, {1}}, args, 2, NULL) &&
                 !telecl_read(buffer, 0, length * sizeof *words, words);
    for (uint32_t i = 0; right && i < length; i++)
        right = words[i] == (i ^ factor) * factor + i;
    telecl_buffer_free(buffer);
    return right;
}

static void *work(void *argument)
{
    static const char source[] =
        "kernel void k(global uint *v, uint f) { uint i = get_global_id(0); v[i] = v[i] * f + i; }";
    uint32_t *words = malloc(MOST_WORDS * sizeof *words);

    for (; words && time(NULL) < end; sessions++) {
        telecl_session *session = telecl_open(NULL);
        telecl_program *program = telecl_build(session, source, NULL);
        for (int i = 0; i < JOBS_PER_SESSION && time(NULL) < end; i++, jobs++) {
            if (job_is_right(session, program, words, argument))
                continue;
            fprintf(stderr, "a job failed or was wrong: %s\n", telecl_error());
            failures++;
            break;
        }
        telecl_close(session);
    }
    free(words);
    return NULL;
}

int main(int argc, char **argv)
{
    static pthread_t threads[MOST_SESSIONS];
    static unsigned seeds[MOST_SESSIONS];
    unsigned long count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;

    if (!count || count > MOST_SESSIONS)
        return EXIT_FAILURE;
    end = time(NULL) + strtol(argv[2], NULL, 10);
    for (unsigned i = 0; i < count; i++) {
        seeds[i] = i;
        if (pthread_create(&threads[i], NULL, work, &seeds[i]))
            return EXIT_FAILURE;
    }
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%lu jobs in %lu sessions, %lu failed or wrong\n", jobs, sessions, failures);
    return failures || !jobs ? EXIT_FAILURE : EXIT_SUCCESS;
}
