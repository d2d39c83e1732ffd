/* Counts up in a buffer on the server until the file "enough" exists. If the link breaks, it attaches again. */
#include <stdio.h>
#include <stdlib.h>
#include <telecl.h>
#include <unistd.h>

struct work {
    char session_id[128], buffer_id[24], program_id[24];
    telecl_session *session;
    telecl_buffer *buffer;
    telecl_program *program;
};

static void attach_again(struct work *work)
{
    printf("lost: %s\n", telecl_error());
    telecl_detach(work->session);
    while (!(work->session = telecl_open(&(telecl_options){.session = work->session_id})) &&
           (telecl_error_code() == TELECL_DISCONNECTED || telecl_error_code() == TELECL_TIMEOUT))
        sleep(1);
    work->buffer = telecl_buffer_find(work->session, work->buffer_id);
    work->program = telecl_program_find(work->session, work->program_id);
    if (!work->buffer || !work->program) {
        printf("failed: %s\n", telecl_error());
        exit(EXIT_FAILURE);
    }
    puts("attached");
}

int main(void)
{
    struct work work = {.session = telecl_open(NULL)};
    int count = 0, seen = 0;

    setlinebuf(stdout);
    work.buffer = telecl_buffer_new(work.session, "int", 1, NULL, 0);
    work.program = telecl_build(work.session, "kernel void step(global int *v, int from) { *v += *v == from; }", NULL);
    if (!work.buffer || !work.program)
        return EXIT_FAILURE;
    snprintf(work.session_id, sizeof work.session_id, "%s", telecl_session_id(work.session));
    snprintf(work.buffer_id, sizeof work.buffer_id, "%s", telecl_buffer_describe(work.buffer)->id);
    snprintf(work.program_id, sizeof work.program_id, "%s", telecl_program_describe(work.program)->id);
    while (seen == count && access("enough", F_OK)) {
        telecl_arg args[] = {telecl_mem(work.buffer), telecl_int(count)};
        if (telecl_launch(work.program, NULL, &(telecl_grid){{1}}, args, 2, NULL) ||
            telecl_read(work.buffer, 0, sizeof seen, &seen)) {
            attach_again(&work);
            seen = count;
        } else if (++count % 100 == 0) {
            puts("counting");
        }
        usleep(1000);
    }
    telecl_close(work.session);
    return seen == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
