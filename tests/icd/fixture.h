/* Differential tests. A scenario runs twice in one process, on the local driver and then through telecl to a server
 * on that same driver. TELECL_TEST_DRIVER names the driver's library; by default it is PoCL, with two devices.
 * TELECL_TEST_FILTER, a pattern, picks scenarios. */
#pragma once

#include "proto/opencl.h"
#include "tests/support/server.h"
#include "tests/support/test.h"

#include <stdbool.h>

/* The side that the scenario is running on. Each run has a new context and a new in-order queue. */
extern struct side {
    bool is_remote;
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} side;

/* Whether the driver is PoCL. NVIDIA's lets many mistakes through, and they would change what is compared. */
extern bool is_pocl;

/* For the calls that return an object. */
extern cl_int error;

#define WHERE(text) text, __FILE__, __LINE__

/* Both sides must see the same number, bytes or text here. */
#define SAME(number) same_bytes(&(int64_t){(int64_t)(number)}, sizeof(int64_t), WHERE(#number))
#define SAME_BYTES(memory, size) same_bytes(memory, size, WHERE(#memory))
void same_bytes(const void *memory, size_t size, const char *text, const char *file, int line);

/* Both sides must give what the specification says. A driver other than PoCL is only told off. */
#define GIVES(wanted, number) gives((int64_t)(wanted), (int64_t)(number), WHERE(#number))
#define OK(call) GIVES(CL_SUCCESS, call)
#define HOLDS(condition) GIVES(true, (bool)(condition))
/* The same for a call that returns an object, and stores its code in `error`. */
#define FAILS(wanted, call) GIVES(wanted, (call) ? CL_SUCCESS : error)
void gives(int64_t wanted, int64_t number, const char *text, const char *file, int line);

/* Any clGet*Info, up to its name: INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT). */
#define INFO(type, get, ...) (OK(get(__VA_ARGS__, sizeof(type), &info_room, NULL)), *(type *)(void *)&info_room)
#define SAME_INFO(get, ...) same_info(get(__VA_ARGS__, sizeof info_room, &info_room, &info_size), WHERE(#__VA_ARGS__))
#define TEXT_INFO(get, ...) (OK(get(__VA_ARGS__, sizeof info_room, &info_room, &info_size)), info_room.text)
extern union info_room {
    char text[1 << 16];
    max_align_t alignment;
} info_room;
extern size_t info_size;
void same_info(cl_int status, const char *text, const char *file, int line);

/* Objects that these return, or that are given to `kept`, are released after the scenario. */
cl_mem buffer_of(size_t size, void *contents);
cl_command_queue queue_with(cl_command_queue_properties properties);
cl_program program_of(const char *source);
cl_kernel kernel_of(const char *source, const char *name);
#define KEPT(type, object) ((cl_##type)kept(object, (cl_int(*)(void *))RELEASE_##type, WHERE(#object)))
#define RELEASE_context clReleaseContext
#define RELEASE_command_queue clReleaseCommandQueue
#define RELEASE_mem clReleaseMemObject
#define RELEASE_sampler clReleaseSampler
#define RELEASE_program clReleaseProgram
#define RELEASE_kernel clReleaseKernel
#define RELEASE_event clReleaseEvent
void *kept(void *object, cl_int (*release)(void *), const char *text, const char *file, int line);

#define SET_MEMORY(kernel, index, memory) OK(clSetKernelArg(kernel, index, sizeof(cl_mem), &(cl_mem){memory}))
#define SET_VALUE(kernel, index, type, value) OK(clSetKernelArg(kernel, index, sizeof(type), &(type){value}))
#define SIZES(...) ((const size_t[3]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL

cl_int launch(cl_kernel kernel, size_t items);
cl_uint first_word(cl_mem buffer);
/* Compares a buffer's contents between the sides. */
#define SAME_CONTENTS(buffer) same_contents(buffer, WHERE(#buffer))
void same_contents(cl_mem buffer, const char *text, const char *file, int line);
/* Seeded bytes that last until the scenario ends. */
void *noise(size_t size, uint64_t seed);

/* Adds its second argument to each element of its first. */
cl_kernel bump_kernel(cl_mem buffer, cl_uint by);

struct scenario {
    void (*run)(void);
};
#define SCENARIO(function)                                                                                             \
    {                                                                                                                  \
#function, compare_sides, NULL, NULL, &(struct scenario)                                                       \
        {                                                                                                              \
            function                                                                                                   \
        }                                                                                                              \
    }
void compare_sides(void **scenario);

/* The server, and a folder that the tests may fill but the server's workers cannot read. */
extern struct test_server server;
extern char private_folder[64];
int sides_open(void **state);
int sides_close(void **state);
