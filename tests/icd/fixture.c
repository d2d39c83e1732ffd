/* Runs a scenario on both sides, and compares what they saw. */
#include "tests/icd/fixture.h"

#include "proto/bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct side side;
bool is_pocl;
cl_int error;
union info_room info_room;
size_t info_size;
struct test_server server;
char private_folder[64];

struct keepsake {
    void *object;
    cl_int (*release)(void *);
};

static char vendors[64];
static cl_platform_id platforms[2];

static struct bytes transcript, keepsakes;
static size_t compared;
static unsigned differences;

void same_bytes(const void *memory, size_t size, const char *text, const char *file, int line)
{
    size_t local_size = 0;

    if (!side.is_remote) {
        bytes_add(&transcript, &size, sizeof size);
        bytes_add(&transcript, memory, size);
        return;
    }
    assert_true(compared < transcript.size);
    memcpy(&local_size, transcript.data + compared, sizeof local_size);
    struct slice local = {transcript.data + compared + sizeof local_size, local_size};
    compared += sizeof local_size + local_size;
    if (slice_equals(local, (struct slice){memory, size}))
        return;

    int64_t here = 0, there = 0;
    memcpy(&here, local.data, local.size < sizeof here ? local.size : sizeof here);
    memcpy(&there, memory, size < sizeof there ? size : sizeof there);
    print_error("%s:%d: %s differs: %zu bytes that start with %lld locally, %zu with %lld through telecl\n", file, line,
                text, local.size, (long long)here, size, (long long)there);
    differences++;
}

void same_info(cl_int status, const char *text, const char *file, int line)
{
    same_bytes(status ? (void *)&status : &info_room, status ? sizeof status : info_size, text, file, line);
}

void gives(int64_t wanted, int64_t number, const char *text, const char *file, int line)
{
    if (number == wanted)
        return;
    print_error("%s:%d: %s gives %lld, not %lld, %s\n", file, line, text, (long long)number, (long long)wanted,
                side.is_remote ? "through telecl" : "locally");
    differences += side.is_remote || is_pocl;
}

void *kept(void *object, cl_int (*release)(void *), const char *text, const char *file, int line)
{
    if (!object)
        fail_msg("%s:%d: %s fails with %d %s", file, line, text, error, side.is_remote ? "through telecl" : "locally");
    bytes_add(&keepsakes, &(struct keepsake){object, release}, sizeof(struct keepsake));
    return object;
}

cl_mem buffer_of(size_t size, void *contents)
{
    return KEPT(mem, clCreateBuffer(side.context, contents ? CL_MEM_COPY_HOST_PTR : 0, size, contents, &error));
}

cl_command_queue queue_with(cl_command_queue_properties properties)
{
    return KEPT(command_queue, clCreateCommandQueue(side.context, side.device, properties, &error));
}

cl_program program_of(const char *source)
{
    return KEPT(program, clCreateProgramWithSource(side.context, 1, &source, NULL, &error));
}

cl_kernel kernel_of(const char *source, const char *name)
{
    cl_program program = program_of(source);

    OK(clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
    return KEPT(kernel, clCreateKernel(program, name, &error));
}

cl_kernel bump_kernel(cl_mem buffer, cl_uint by)
{
    cl_kernel kernel = kernel_of("kernel void bump(global uint *v, uint by) { v[get_global_id(0)] += by; }", "bump");

    SET_MEMORY(kernel, 0, buffer);
    SET_VALUE(kernel, 1, cl_uint, by);
    return kernel;
}

cl_int launch(cl_kernel kernel, size_t items)
{
    return clEnqueueNDRangeKernel(side.queue, kernel, 1, NULL, &items, NULL, NO_EVENTS);
}

cl_uint first_word(cl_mem buffer)
{
    cl_uint word = 0;

    OK(clEnqueueReadBuffer(side.queue, buffer, CL_TRUE, 0, sizeof word, &word, NO_EVENTS));
    return word;
}

void same_contents(cl_mem buffer, const char *text, const char *file, int line)
{
    size_t size = INFO(size_t, clGetMemObjectInfo, buffer, CL_MEM_SIZE);
    void *contents = noise(size, 0);

    OK(clEnqueueReadBuffer(side.queue, buffer, CL_TRUE, 0, size, contents, NO_EVENTS));
    same_bytes(contents, size, text, file, line);
}

static cl_int release_memory(void *memory)
{
    free(memory);
    return CL_SUCCESS;
}

void *noise(size_t size, uint64_t seed)
{
    enum { PAGE = 4096 };
    void *memory = kept(aligned_alloc(PAGE, (size / PAGE + 1) * PAGE), release_memory, WHERE("noise"));

    random_fill(&seed, memory, size);
    return memory;
}

static void run_side(const struct scenario *scenario, bool is_remote)
{
    side = (struct side){is_remote, platforms[is_remote]};
    keepsakes.size = 0;
    assert_int_equal(clGetDeviceIDs(side.platform, CL_DEVICE_TYPE_ALL, 1, &side.device, NULL), CL_SUCCESS);
    side.context = KEPT(context, clCreateContext(NULL, 1, &side.device, NULL, NULL, &error));
    side.queue = queue_with(0);
    scenario->run();
    OK(clFinish(side.queue));
    const struct keepsake *list = (const void *)keepsakes.data;
    for (size_t i = keepsakes.size / sizeof *list; i-- > 0;)
        OK(list[i].release(list[i].object));
}

void compare_sides(void **scenario)
{
    transcript.size = compared = differences = 0;
    run_side(*scenario, false);
    run_side(*scenario, true);
    assert_int_equal(differences, 0);
    assert_int_equal(compared, transcript.size);
}

/* ocl-icd reads the folder, and the Khronos loader puts OCL_ICD_FILENAMES before it. */
static void add_vendor(const char *name, const char *library)
{
    char path[128];

    snprintf(path, sizeof path, "%s/%s.icd", vendors, name);
    test_file_save(path, library);
    snprintf(path, sizeof path, "%s/", vendors);
    setenv("OCL_ICD_VENDORS", path, true);
    unsetenv("OCL_ICD_FILENAMES");
}

int sides_open(void **state)
{
    const char *driver = getenv("TELECL_TEST_DRIVER");
    cl_platform_id found[2];
    cl_device_id device;
    cl_uint count = 0;

    (void)state;
    setlinebuf(stdout);
    is_pocl = !driver;
    test_folder_make(vendors);
    test_folder_make(private_folder);
    chmod(private_folder, S_IRWXU);
    add_vendor("local", is_pocl ? "libpocl.so.2" : driver);
    setenv("POCL_DEVICES", "pthread pthread", true);
    test_server_start(&server, NULL);
    add_vendor("telecl", test_build_path(".libs/libtelecl-icd.so"));
    setenv("TELECL_URL", server.url, true);
    setenv("POCL_CACHE_DIR", private_folder, true);
    if (clGetPlatformIDs(2, found, &count) || count != 2)
        return -1;
    for (cl_uint i = 0; i < count; i++)
        platforms[strcmp(TEXT_INFO(clGetPlatformInfo, found[i], CL_PLATFORM_VENDOR), "telecl") == 0] = found[i];
    if (!platforms[0] || !platforms[1] || clGetDeviceIDs(platforms[1], CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return -1;
    printf("# on %s\n", TEXT_INFO(clGetDeviceInfo, device, CL_DEVICE_NAME));
    return 0;
}

__attribute__((constructor)) static void choose_scenarios(void)
{
    cmocka_set_test_filter(getenv("TELECL_TEST_FILTER"));
}

int sides_close(void **state)
{
    (void)state;
    test_folder_remove(vendors);
    test_folder_remove(private_folder);
    return test_server_stop(&server) ? 0 : -1;
}
