/* A tiled matrix product: two dimensions, work-groups, a build option, and the device's own timing. */
#include <stdio.h>
#include <telecl.h>

enum { N = 256, TILE = 16 };

static const char *const source =
    "kernel void product(int n, global const float *a, global const float *b, global float *c)\n"
    "{\n"
    "    local float a_tile[TILE][TILE], b_tile[TILE][TILE];\n"
    "    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);\n"
    "    float sum = 0;\n"
    "    for (int start = 0; start < n; start += TILE) {\n"
    "        a_tile[y][x] = a[row * n + start + x];\n"
    "        b_tile[y][x] = b[(start + y) * n + column];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        for (int k = 0; k < TILE; k++)\n"
    "            sum += a_tile[y][k] * b_tile[k][x];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    }\n"
    "    c[row * n + column] = sum;\n"
    "}\n";

static float a[N][N], b[N][N], c[N][N];

static int multiply(telecl_session *session, telecl_timing *timing)
{
    char options[32];
    telecl_event *launched;

    snprintf(options, sizeof options, "-D TILE=%d", TILE);
    telecl_program *program = telecl_build(session, source, options);
    telecl_buffer *on_a = telecl_buffer_new(session, "float", (size_t)N * N, a, TELECL_KERNEL_READ_ONLY);
    telecl_buffer *on_b = telecl_buffer_new(session, "float", (size_t)N * N, b, TELECL_KERNEL_READ_ONLY);
    telecl_buffer *on_c = telecl_buffer_new(session, "float", (size_t)N * N, NULL, TELECL_KERNEL_WRITE_ONLY);
    telecl_arg args[] = {telecl_int(N), telecl_mem(on_a), telecl_mem(on_b), telecl_mem(on_c)};
    telecl_grid grid = {.global = {N, N}, .local = {TILE, TILE}};

    return telecl_launch(program, "product", &grid, args, 4, &(telecl_order){.event = &launched}) ||
           telecl_read(on_c, 0, sizeof c, c) || telecl_event_timing(launched, timing);
}

/* The inputs are small integers, so every sum is exact. */
static int count_wrong(void)
{
    int wrong = 0;

    for (int row = 0; row < N; row++)
        for (int column = 0; column < N; column++) {
            float sum = 0;

            for (int k = 0; k < N; k++)
                sum += a[row][k] * b[k][column];
            wrong += c[row][column] != sum;
        }
    return wrong;
}

int main(void)
{
    telecl_timing timing;

    for (int row = 0; row < N; row++)
        for (int column = 0; column < N; column++) {
            a[row][column] = (float)((row + 2 * column) % 7);
            b[row][column] = (float)((3 * row + column) % 5);
        }
    telecl_session *session = telecl_open(&(telecl_options){.profiling = true});
    int failed = multiply(session, &timing), wrong = count_wrong();
    if (failed)
        fprintf(stderr, "matmul: %s\n", telecl_error());
    else
        printf("%d x %d product in %.3f ms on the device, %d wrong\n", N, N,
               (double)(timing.ended - timing.started) / 1e6, wrong);
    telecl_close(session);
    return failed || wrong;
}
