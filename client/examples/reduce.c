/* A reduction: local memory, arguments by name, a mapping, and a chain of launches that takes one round trip. */
#include <inttypes.h>
#include <stdio.h>
#include <telecl.h>

enum { GROUP = 64, COUNT = 1000003 };

static const char *const source =
    "kernel void sum(ulong count, global const ulong *in, global ulong *out, local ulong *partial)\n"
    "{\n"
    "    size_t i = get_local_id(0);\n"
    "    partial[i] = get_global_id(0) < count ? in[get_global_id(0)] : 0;\n"
    "    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (i < step)\n"
    "            partial[i] += partial[i + step];\n"
    "    }\n"
    "    if (i == 0)\n"
    "        out[get_group_id(0)] = partial[0];\n"
    "}\n";

static int sum_numbers(telecl_session *session, uint64_t *total)
{
    telecl_program *program = telecl_build(session, source, NULL);
    telecl_buffer *in = telecl_buffer_new(session, "ulong", COUNT, NULL, 0);
    uint64_t *numbers = telecl_map(in, 0, COUNT * sizeof *numbers, TELECL_MAP_WRITE);

    for (size_t i = 0; numbers && i < COUNT; i++)
        numbers[i] = i + 1;
    int error = telecl_unmap(in, numbers);
    for (size_t count = COUNT, groups; !error && count > 1; count = groups) {
        groups = (count + GROUP - 1) / GROUP;
        telecl_buffer *out = telecl_buffer_new(session, "ulong", groups, NULL, 0);
        telecl_arg args[] = {telecl_named("in", telecl_mem(in)), telecl_named("out", telecl_mem(out)),
                             telecl_named("count", telecl_uint(count)),
                             telecl_named("partial", telecl_local(GROUP * sizeof *total))};

        error =
            telecl_launch(program, NULL, &(telecl_grid){.global = {groups * GROUP}, .local = {GROUP}}, args, 4, NULL);
        telecl_buffer_free(in);
        in = out;
    }
    return error ? error : telecl_read(in, 0, sizeof *total, total);
}

int main(void)
{
    telecl_session *session = telecl_open(NULL);
    uint64_t total = 0;

    if (sum_numbers(session, &total))
        fprintf(stderr, "reduce: %s\n", telecl_error());
    else
        printf("1 + 2 + ... + %d = %" PRIu64 "\n", COUNT, total);
    telecl_close(session);
    return total != (uint64_t)COUNT * (COUNT + 1) / 2;
}
