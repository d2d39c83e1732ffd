/* Buffers, call by call. */
#include "tests/icd/fixture.h"

#include "proto/containers.h"

enum { SIZE = 8192, LARGE = 5 * 1024 * 1024 + 128 };

static cl_mem flagged(cl_mem_flags flags, void *host)
{
    return KEPT(mem, clCreateBuffer(side.context, flags, SIZE, host, &error));
}

static cl_mem part_of(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size)
{
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &error);
}

static void creation_checks_its_arguments(void)
{
    static const cl_mem_flags clashes[] = {CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE | CL_MEM_READ_ONLY,
                                           CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY,
                                           CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY, 1 << 30};
    void *host = noise(SIZE, 1);
    cl_ulong largest = INFO(cl_ulong, clGetDeviceInfo, side.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);

    for (size_t i = 0; i < COUNT_OF(clashes); i++)
        FAILS(CL_INVALID_VALUE, clCreateBuffer(side.context, clashes[i], SIZE, NULL, &error));
    FAILS(CL_INVALID_VALUE,
          clCreateBuffer(side.context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, SIZE, host, &error));
    FAILS(CL_INVALID_VALUE,
          clCreateBuffer(side.context, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, SIZE, host, &error));
    FAILS(CL_INVALID_BUFFER_SIZE, clCreateBuffer(side.context, 0, 0, NULL, &error));
    FAILS(CL_INVALID_BUFFER_SIZE, clCreateBuffer(side.context, 0, largest + 1, NULL, &error));
    FAILS(CL_INVALID_HOST_PTR, clCreateBuffer(side.context, CL_MEM_COPY_HOST_PTR, SIZE, NULL, &error));
    FAILS(CL_INVALID_HOST_PTR, clCreateBuffer(side.context, 0, SIZE, host, &error));
    FAILS(CL_INVALID_PROPERTY,
          clCreateBufferWithProperties(side.context, (cl_mem_properties[]){0x7777, 1, 0}, 0, SIZE, NULL, &error));
    cl_mem listed =
        KEPT(mem, clCreateBufferWithProperties(side.context, (cl_mem_properties[]){0}, 0, SIZE, NULL, &error));
    SAME_INFO(clGetMemObjectInfo, listed, CL_MEM_PROPERTIES);
}

static void buffers_tell_of_themselves(void)
{
    static const cl_mem_info names[] = {CL_MEM_TYPE,       CL_MEM_FLAGS,  CL_MEM_SIZE,
                                        CL_MEM_MAP_COUNT,  CL_MEM_OFFSET, CL_MEM_USES_SVM_POINTER,
                                        CL_MEM_PROPERTIES, CL_DEVICE_NAME};
    char *host = noise(SIZE, 1);
    cl_mem buffer = flagged(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | CL_MEM_HOST_READ_ONLY, host);

    GIVES(1, INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT));
    cl_mem part = KEPT(mem, part_of(buffer, 0, 4096, 100));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SAME_INFO(clGetMemObjectInfo, buffer, names[i]);
        SAME_INFO(clGetMemObjectInfo, part, names[i]);
    }
    HOLDS(INFO(char *, clGetMemObjectInfo, buffer, CL_MEM_HOST_PTR) == host);
    HOLDS(INFO(char *, clGetMemObjectInfo, part, CL_MEM_HOST_PTR) == host + 4096);
    HOLDS(INFO(cl_mem, clGetMemObjectInfo, part, CL_MEM_ASSOCIATED_MEMOBJECT) == buffer);
    HOLDS(INFO(cl_context, clGetMemObjectInfo, part, CL_MEM_CONTEXT) == side.context);
    HOLDS(!INFO(void *, clGetMemObjectInfo, buffer_of(SIZE, host), CL_MEM_HOST_PTR));
}

static void sub_buffers_share_their_parents_bytes(void)
{
    cl_mem parent = clCreateBuffer(side.context, CL_MEM_COPY_HOST_PTR, SIZE, noise(SIZE, 1), NULL);
    cl_mem part = KEPT(mem, part_of(parent, 0, 4096, 400));

    OK(launch(bump_kernel(part, 3), 100));
    SAME_CONTENTS(parent);
    FAILS(CL_INVALID_MEM_OBJECT, part_of(part, 0, 0, 4));
    FAILS(CL_INVALID_VALUE, part_of(parent, 0, 4096, SIZE));
    FAILS(CL_INVALID_BUFFER_SIZE, part_of(parent, 0, 0, 0));
    FAILS(CL_MISALIGNED_SUB_BUFFER_OFFSET, part_of(parent, 0, 1, 4));
    FAILS(CL_INVALID_VALUE, part_of(parent, CL_MEM_COPY_HOST_PTR, 0, 4));
    FAILS(CL_INVALID_VALUE, part_of(flagged(CL_MEM_READ_ONLY, NULL), CL_MEM_WRITE_ONLY, 0, 4));
    FAILS(CL_INVALID_VALUE, part_of(flagged(CL_MEM_HOST_NO_ACCESS, NULL), CL_MEM_HOST_READ_ONLY, 0, 4));
    FAILS(CL_INVALID_VALUE, clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, NULL, &error));
    if (is_pocl || side.is_remote)
        GIVES(CL_MEM_COPY_OVERLAP,
              clEnqueueCopyBuffer(side.queue, part, KEPT(mem, part_of(parent, 0, 4096, 800)), 0, 8, 16, NO_EVENTS));
    OK(clReleaseMemObject(parent));
    SAME_CONTENTS(part);
}

static void transfers_check_their_arguments(void)
{
    if (!is_pocl && !side.is_remote)
        return;
    cl_context other = KEPT(context, clCreateContext(NULL, 1, &side.device, NULL, NULL, &error));
    cl_mem buffer = flagged(0, NULL), foreign = KEPT(mem, clCreateBuffer(other, 0, SIZE, NULL, &error));
    void *host = noise(SIZE, 1);

    GIVES(CL_INVALID_VALUE, clEnqueueReadBuffer(side.queue, buffer, CL_FALSE, 1, SIZE, host, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueWriteBuffer(side.queue, buffer, CL_FALSE, SIZE_MAX, 2, host, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueReadBuffer(side.queue, buffer, CL_TRUE, 0, 4, NULL, NO_EVENTS));
    GIVES(CL_INVALID_MEM_OBJECT, clEnqueueReadBuffer(side.queue, NULL, CL_TRUE, 0, 4, host, NO_EVENTS));
    GIVES(CL_INVALID_CONTEXT, clEnqueueWriteBuffer(side.queue, foreign, CL_TRUE, 0, 4, host, NO_EVENTS));
    GIVES(CL_INVALID_EVENT_WAIT_LIST, clEnqueueReadBuffer(side.queue, buffer, CL_TRUE, 0, 4, host, 1, NULL, NULL));
    GIVES(CL_INVALID_OPERATION,
          clEnqueueReadBuffer(side.queue, flagged(CL_MEM_HOST_WRITE_ONLY, NULL), CL_TRUE, 0, 4, host, NO_EVENTS));
    GIVES(CL_INVALID_OPERATION,
          clEnqueueWriteBuffer(side.queue, flagged(CL_MEM_HOST_READ_ONLY, NULL), CL_TRUE, 0, 4, host, NO_EVENTS));
    GIVES(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(side.queue, buffer, buffer, 0, 8, 16, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueCopyBuffer(side.queue, buffer, flagged(0, NULL), 0, 8, SIZE, NO_EVENTS));
    GIVES(CL_INVALID_CONTEXT, clEnqueueCopyBuffer(side.queue, buffer, foreign, 0, 0, 4, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueFillBuffer(side.queue, buffer, host, 3, 0, 6, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueFillBuffer(side.queue, buffer, host, 4, 2, 4, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueFillBuffer(side.queue, buffer, host, 256, 0, 256, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueFillBuffer(side.queue, buffer, NULL, 4, 0, 4, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(side.queue, 1, &buffer, 1 << 10, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueMigrateMemObjects(side.queue, 0, NULL, 0, NO_EVENTS));
}

static void every_way_to_give_first_contents_works(void)
{
    static const cl_mem_flags ways[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                        CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
                                        CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_READ_ONLY};

    for (size_t i = 0; i < 2 * COUNT_OF(ways); i++) {
        size_t size = i % 2 ? LARGE : SIZE;
        cl_mem buffer = KEPT(mem, clCreateBuffer(side.context, ways[i / 2], size, noise(size, i), &error));
        OK(launch(bump_kernel(buffer, 1), SIZE / 4));
        SAME_CONTENTS(buffer);
    }
}

static void rectangles_move_only_their_own_bytes(void)
{
    cl_mem buffer = buffer_of(LARGE, noise(LARGE, 1)), target = buffer_of(LARGE, noise(LARGE, 2));
    const size_t *regions[] = {SIZES(5, 3, 2), SIZES(1000, 500, 3), SIZES(1024, 512, 1)};
    void *host = noise(LARGE, 3);

    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        OK(clEnqueueWriteBufferRect(side.queue, buffer, CL_FALSE, SIZES(0, 2, 1), SIZES(3, 1, 0), regions[i], 1024,
                                    1 << 20, 1030, 0, host, NO_EVENTS));
        OK(clEnqueueCopyBufferRect(side.queue, buffer, target, SIZES(0, 1, 1), SIZES(9, 0, 0), regions[i], 1024, 0, 0,
                                   0, NO_EVENTS));
        OK(clEnqueueReadBufferRect(side.queue, target, CL_TRUE, SIZES(0, 3, 0), SIZES(1, 1, 1), regions[i], 2048, 0,
                                   1100, 0, host, NO_EVENTS));
        SAME_BYTES(host, LARGE);
    }
    SAME_CONTENTS(buffer);
    SAME_CONTENTS(target);
    GIVES(CL_INVALID_VALUE, clEnqueueReadBufferRect(side.queue, buffer, CL_TRUE, SIZES(0), SIZES(0), SIZES(4, 0, 1), 0,
                                                    0, 0, 0, host, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueReadBufferRect(side.queue, buffer, CL_TRUE, SIZES(0), SIZES(0), SIZES(8, 2, 1), 4,
                                                    0, 0, 0, host, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueWriteBufferRect(side.queue, buffer, CL_TRUE, SIZES(0, 0, 9), SIZES(0),
                                                     SIZES(8, 2, 1), 8, 1 << 20, 0, 0, host, NO_EVENTS));
    SAME(clEnqueueCopyBufferRect(side.queue, target, target, SIZES(0), SIZES(4, 1, 0), SIZES(8, 4, 1), 64, 0, 64, 0,
                                 NO_EVENTS));
    OK(clEnqueueCopyBufferRect(side.queue, buffer, buffer, SIZES(0), SIZES(8, 0, 0), SIZES(8, 4, 1), 64, 0, 64, 0,
                               NO_EVENTS));
    SAME_CONTENTS(buffer);
}

static cl_uint *map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size)
{
    return clEnqueueMapBuffer(side.queue, buffer, CL_TRUE, flags, offset, size, NO_EVENTS, &error);
}

static void maps_show_and_change_a_buffer(void)
{
    static const cl_mem_flags places[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                          CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        cl_uint *host = noise(SIZE, i);
        cl_mem buffer = flagged(places[i], host);
        OK(launch(bump_kernel(buffer, 7), SIZE / 4));

        cl_uint *read = map(buffer, CL_MAP_READ, 64, 640), *both = map(buffer, CL_MAP_READ | CL_MAP_WRITE, 1024, 64);
        cl_uint *fresh = map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, 2048, 4),
                *written = map(buffer, CL_MAP_WRITE, 4096, 64);
        if (!read || !both || !fresh || !written)
            fail_msg("a map fails with %d", error);
        HOLDS(places[i] != CL_MEM_USE_HOST_PTR || read == host + 16);
        GIVES(4, INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT));
        SAME_BYTES(read, 640);
        both[3] += both[4];
        fresh[0] = written[1] = 42;
        GIVES(CL_INVALID_VALUE, clEnqueueUnmapMemObject(side.queue, buffer, read + 1, NO_EVENTS));
        cl_uint *mapped[] = {both, read, written, fresh};
        for (size_t j = 0; j < COUNT_OF(mapped); j++)
            OK(clEnqueueUnmapMemObject(side.queue, buffer, mapped[j], NO_EVENTS));
        SAME_CONTENTS(buffer);
        GIVES(0, INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT));
    }
    FAILS(CL_INVALID_VALUE, map(flagged(0, NULL), CL_MAP_READ, 4, SIZE));
    FAILS(CL_INVALID_VALUE, map(flagged(0, NULL), CL_MAP_READ, 0, 0));
    FAILS(CL_INVALID_OPERATION, map(flagged(CL_MEM_HOST_WRITE_ONLY, NULL), CL_MAP_READ, 0, 4));
    FAILS(CL_INVALID_OPERATION, map(flagged(CL_MEM_HOST_READ_ONLY, NULL), CL_MAP_WRITE, 0, 4));
}

static void CL_CALLBACK note_one(cl_mem memory, void *digits)
{
    (void)memory;
    *(int *)digits = *(int *)digits * 10 + 1;
}

static void CL_CALLBACK note_two(cl_mem memory, void *digits)
{
    (void)memory;
    *(int *)digits = *(int *)digits * 10 + 2;
}

static void destructors_run_last_first(void)
{
    cl_mem buffer = clCreateBuffer(side.context, 0, SIZE, NULL, NULL), part = part_of(buffer, 0, 0, 4);
    int calls = 0;

    GIVES(CL_INVALID_VALUE, clSetMemObjectDestructorCallback(buffer, NULL, NULL));
    OK(clSetMemObjectDestructorCallback(buffer, note_one, &calls));
    OK(clSetMemObjectDestructorCallback(buffer, note_two, &calls));
    OK(clReleaseMemObject(buffer));
    GIVES(0, calls);
    OK(clReleaseMemObject(part));
    GIVES(21, calls);
}

static void a_buffer_outlives_its_release_while_it_is_in_use(void)
{
    cl_mem buffer = clCreateBuffer(side.context, CL_MEM_COPY_HOST_PTR, LARGE, noise(LARGE, 1), NULL);
    void *host = noise(LARGE, 2);

    OK(launch(bump_kernel(buffer, 1), LARGE / 4));
    OK(clEnqueueReadBuffer(side.queue, buffer, CL_FALSE, 0, LARGE, host, NO_EVENTS));
    OK(clReleaseMemObject(buffer));
    OK(clFinish(side.queue));
    SAME_BYTES(host, LARGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(creation_checks_its_arguments),
        SCENARIO(buffers_tell_of_themselves),
        SCENARIO(sub_buffers_share_their_parents_bytes),
        SCENARIO(transfers_check_their_arguments),
        SCENARIO(every_way_to_give_first_contents_works),
        SCENARIO(rectangles_move_only_their_own_bytes),
        SCENARIO(maps_show_and_change_a_buffer),
        SCENARIO(destructors_run_last_first),
        SCENARIO(a_buffer_outlives_its_release_while_it_is_in_use),
    };

    return cmocka_run_group_tests(tests, sides_open, sides_close);
}
