/* A first job: y += a * x on the server's device. Build it with: cc saxpy.c $(pkg-config --cflags --libs telecl) */
#include <stdio.h>
#include <telecl.h>

int main(void)
{
    const char *source = "kernel void saxpy(float a, global const float *x, global float *y)"
                         "{ size_t i = get_global_id(0); y[i] += a * x[i]; }";
    float x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};

    telecl_session *session = telecl_open(NULL);
    telecl_program *program = telecl_build(session, source, NULL);
    telecl_buffer *on_x = telecl_buffer_new(session, "float", 4, x, 0);
    telecl_buffer *on_y = telecl_buffer_new(session, "float", 4, y, 0);
    telecl_arg args[] = {telecl_real(2), telecl_mem(on_x), telecl_mem(on_y)};
    if (telecl_launch(program, "saxpy", &(telecl_grid){.global = {4}}, args, 3, NULL) ||
        telecl_read(on_y, 0, sizeof y, y))
        fprintf(stderr, "saxpy: %s\n", telecl_error());
    else
        printf("y = %g %g %g %g\n", y[0], y[1], y[2], y[3]);
    telecl_close(session);
    return y[0] != 12 || y[1] != 24 || y[2] != 36 || y[3] != 48;
}
