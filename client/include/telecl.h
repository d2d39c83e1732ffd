/* telecl: runs OpenCL kernels on a remote device.
 *
 * A function that returns an int returns 0 or a negative code; one that returns a pointer returns NULL on failure.
 * telecl_error() then says why. Passing such a NULL on is safe: the call fails and keeps the first message, so a
 * program may check once, after several calls.
 *
 * Every function is callable from any thread. A handle must not be freed, nor its session closed, while another
 * thread uses it. Structs of options are meant to be zeroed, with only what is wanted set. */
#ifndef TELECL_H
#define TELECL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct telecl_session telecl_session;
typedef struct telecl_buffer telecl_buffer;
typedef struct telecl_program telecl_program;
typedef struct telecl_event telecl_event;

/* ---- Errors ---- */

/* Any other code is OpenCL's, such as CL_INVALID_WORK_GROUP_SIZE (-54). */
enum {
    TELECL_BAD_REQUEST = -9001,
    TELECL_UNAUTHORIZED = -9002, /* the token is missing or refused */
    TELECL_FORBIDDEN = -9003,
    TELECL_NOT_FOUND = -9004,
    TELECL_TOO_LARGE = -9006,
    TELECL_SESSION_EXPIRED = -9007,
    TELECL_SESSION_ENDED = -9008, /* it was deleted, or a kernel crashed or ran too long */
    TELECL_BUILD_TIMEOUT = -9011,
    TELECL_BUSY = -9012, /* too many sessions; try again */
    TELECL_UNAVAILABLE = -9013,
    TELECL_TIMEOUT = -9014,
    TELECL_DISCONNECTED = -9015,
    TELECL_PROTOCOL = -9016,
    TELECL_UNTRUSTED = -9019 /* the server's certificate or pinned key is not right */
};

/* The calling thread's last failure. After a failed build, the message ends with the compiler's log. */
const char *telecl_error(void);
int telecl_error_code(void);
const char *telecl_error_name(int code);

/* ---- Servers and sessions ---- */

typedef struct telecl_options {
    /* A URL or connection string. By default the first in TELECL_URL, or else 127.0.0.1:7841. */
    const char *url;
    /* By default the connection string's, or else TELECL_TOKEN, or else that of the user's own telecld. */
    const char *token;
    /* A device's id, or "gpu", "cpu" or "accelerator". By default the server's first. */
    const char *device;
    /* Attach to the session of this id instead of opening one. */
    const char *session;
    /* Seconds that any call may wait before it fails with TELECL_TIMEOUT. By default for ever. */
    double timeout;
    /* Seconds that the session outlives a dropped link or telecl_detach(). By default 60. */
    double lease;
    /* Have the device time each command, for telecl_event_timing(). */
    bool profiling;
    /* Takes what kernels print, in place of standard output. It runs in any thread and must not call telecl. */
    void (*print)(void *context, const char *text, size_t size);
    void *print_context;
} telecl_options;

typedef struct telecl_device {
    const char *id, *name, *vendor, *type, *platform, *version, *driver_version, *extensions;
    uint64_t memory, max_allocation, local_memory;
    size_t compute_units, max_work_group_size, max_work_item_sizes[3];
    bool unified_memory;
} telecl_device;

/* Returns the server's devices in one block, for free(). `options` may be NULL, here and below. */
telecl_device *telecl_devices(const telecl_options *options, size_t *count);

/* Returns the URL that the options lead to, without its token or pin, for free(). It does not connect. */
char *telecl_server_url(const telecl_options *options);

/* The library's, such as "1.2.3". */
const char *telecl_version(void);

/* Makes any call of the HTTP API. `json` may be NULL. Returns the answer's body, for free(). */
char *telecl_request(const telecl_options *options, const char *method, const char *path, const char *json);

telecl_session *telecl_open(const telecl_options *options);
const char *telecl_session_id(const telecl_session *session);

/* Both free the session's handles. telecl_close() ends the session, as does a clean exit of the program that opened
 * it. telecl_detach() waits for its commands, and leaves it with its buffers and programs for a later attach. */
void telecl_close(telecl_session *session);
int telecl_detach(telecl_session *session);

/* ---- Order and events ----
 *
 * Commands are pipelined: a call that has no answer to wait for returns at once, and its command is sent within a
 * millisecond. What can be checked without the server is reported by the call itself. Anything else fails the
 * command's event, the commands that depend on it, and the next telecl_read(), telecl_wait() or telecl_finish(). */

enum { TELECL_QUEUES = 8 };

/* Where a command goes. NULL stands for queue 0, no events to wait for and no event. */
typedef struct telecl_order {
    unsigned queue; /* each queue runs in order */
    telecl_event *const *after;
    size_t after_count;
    telecl_event **event; /* gets the command's event, for telecl_event_free() */
} telecl_order;

/* Nanoseconds on the device's clock. */
typedef struct telecl_timing {
    uint64_t queued, submitted, started, ended;
} telecl_timing;

/* Waits for everything in every queue. */
int telecl_finish(telecl_session *session);

/* Waits for an event, and returns its command's outcome. */
int telecl_wait(telecl_event *event);

/* The same without waiting: returns 1 if the command has not ended. */
int telecl_poll(telecl_event *event);

/* Waits for an event, and gives its times. The session must be profiling. */
int telecl_event_timing(telecl_event *event, telecl_timing *timing);

/* The command goes on. */
void telecl_event_free(telecl_event *event);

/* ---- Types ---- */

/* One of OpenCL's scalar or vector types. */
typedef struct telecl_type {
    const char *name, *scalar; /* such as "float3" and "float" */
    size_t width, scalar_size;
    size_t size; /* from one element to the next: a vector of 3 takes the room of 4 */
} telecl_type;

const telecl_type *telecl_type_named(const char *name);

/* These three take one scalar of a type, which need not be aligned. A real is rounded to the nearest. They fail for a
 * value that is out of the type's range, or has a fraction that an integer cannot hold. Text has a decimal point in
 * every locale, and no more digits than it takes to read the same value back. */
enum { TELECL_SCALAR_TEXT = 32 };
int telecl_scalar_convert(const telecl_type *type, void *scalar, const telecl_type *source_type, const void *source);
int telecl_scalar_parse(const telecl_type *type, void *scalar, const char *text);
int telecl_scalar_format(const telecl_type *type, const void *scalar, char text[TELECL_SCALAR_TEXT]);

/* ---- Buffers ---- */

enum {
    TELECL_KERNEL_READ_ONLY = 1 << 0,
    TELECL_KERNEL_WRITE_ONLY = 1 << 1,
    TELECL_HOST_READ_ONLY = 1 << 2,
    TELECL_HOST_WRITE_ONLY = 1 << 3,
    TELECL_HOST_NO_ACCESS = 1 << 4,
    TELECL_IN_HOST_MEMORY = 1 << 5 /* the server's, not the device's */
};

typedef struct telecl_buffer_info {
    char id[24];
    const char *type; /* NULL for plain bytes */
    size_t size, length;
    size_t offset; /* of a sub-buffer in its parent */
    unsigned flags;
} telecl_buffer_info;

/* Makes a buffer of `length` elements of a type such as "float" or "uchar4", or of bytes if `type` is NULL. It holds
 * a copy of `data`, or zeros if that is NULL. */
telecl_buffer *telecl_buffer_new(telecl_session *session, const char *type, size_t length, const void *data,
                                 unsigned flags);

/* Offsets and sizes are in bytes, here and below. */
telecl_buffer *telecl_sub_buffer(telecl_buffer *parent, size_t offset, size_t size, unsigned flags);

/* A handle to a buffer that was made before an attach, or over HTTP. */
telecl_buffer *telecl_buffer_find(telecl_session *session, const char *id);

const telecl_buffer_info *telecl_buffer_describe(const telecl_buffer *buffer);

/* Deletes the buffer. Commands that use it still run. */
void telecl_buffer_free(telecl_buffer *buffer);

/* `data` may be reused as soon as a write returns. After telecl_write(), every queue sees the new bytes. */
int telecl_write(telecl_buffer *buffer, size_t offset, size_t size, const void *data);
int telecl_write_async(telecl_buffer *buffer, size_t offset, size_t size, const void *data, const telecl_order *order);

/* For telecl_read_async(), `data` must stay valid until the command has ended or the session is closed. */
int telecl_read(telecl_buffer *buffer, size_t offset, size_t size, void *data);
int telecl_read_async(telecl_buffer *buffer, size_t offset, size_t size, void *data, const telecl_order *order);

/* The pattern has 1, 2, 4 ... or 128 bytes. */
int telecl_fill(telecl_buffer *buffer, size_t offset, size_t size, const void *pattern, size_t pattern_size,
                const telecl_order *order);

typedef struct telecl_range {
    size_t source_offset, target_offset, size;
} telecl_range;

int telecl_copy(telecl_buffer *source, telecl_buffer *target, const telecl_range *ranges, size_t range_count,
                const telecl_order *order);

/* A mapping is host memory that holds part of a buffer, or zeros if it is only for writing. telecl_unmap() frees it,
 * and first writes it back if it was for writing. */
enum { TELECL_MAP_READ = 1 << 0, TELECL_MAP_WRITE = 1 << 1 };
void *telecl_map(telecl_buffer *buffer, size_t offset, size_t size, unsigned access);
int telecl_unmap(telecl_buffer *buffer, void *mapping);

/* ---- Programs ---- */

typedef struct telecl_header {
    const char *name, *text;
} telecl_header;

typedef struct telecl_source {
    const char *text;
    const char *options;          /* as for clBuildProgram */
    const telecl_header *headers; /* the files that #include may name */
    size_t header_count;
} telecl_source;

typedef enum telecl_parameter_kind {
    TELECL_PARAMETER_OTHER,
    TELECL_PARAMETER_VALUE,
    TELECL_PARAMETER_BUFFER,
    TELECL_PARAMETER_LOCAL
} telecl_parameter_kind;

typedef struct telecl_parameter {
    const char *name, *type; /* as declared */
    const char *element;     /* the built-in type of the value, or behind the pointer; NULL if there is none */
    telecl_parameter_kind kind;
    bool is_const;
} telecl_parameter;

typedef struct telecl_kernel {
    const char *name, *attributes;
    const telecl_parameter *parameters;
    size_t parameter_count;
    size_t max_work_group_size, work_group_multiple, required_work_group_size[3];
    uint64_t local_memory, private_memory;
} telecl_kernel;

typedef struct telecl_program_info {
    char id[24];
    bool cached; /* nothing had to be compiled */
    const char *log;
    const telecl_kernel *kernels;
    size_t kernel_count;
} telecl_program_info;

telecl_program *telecl_build(telecl_session *session, const char *source, const char *options);
telecl_program *telecl_build_source(telecl_session *session, const telecl_source *source);

/* Builds a file, with the headers that it includes from this machine's disk. The log names the files. */
telecl_program *telecl_build_file(telecl_session *session, const char *path, const char *options);

/* Returns 1 if the source is in the server's cache for the session's device, and 0 if it is not. */
int telecl_is_cached(telecl_session *session, const telecl_source *source);

telecl_program *telecl_program_find(telecl_session *session, const char *id);
const telecl_program_info *telecl_program_describe(const telecl_program *program);

/* Returns the binary, for free(). clCreateProgramWithBinary takes it through telecl's ICD. */
void *telecl_program_binary(telecl_program *program, size_t *size);

void telecl_program_free(telecl_program *program);

/* ---- Launches ---- */

/* Make one with the functions below. */
typedef struct telecl_arg {
    const char *name;
    int kind;
    union {
        int64_t integer;
        uint64_t natural;
        double real;
    } number;
    const void *pointer;
} telecl_arg;

/* A number is converted to its parameter's type, and refused if that cannot hold it. */
telecl_arg telecl_int(int64_t value);
telecl_arg telecl_uint(uint64_t value);
telecl_arg telecl_real(double value);

/* A vector or a struct, as the kernel lays it out. The bytes are read during telecl_launch(). */
telecl_arg telecl_bytes(const void *data, size_t size);

telecl_arg telecl_mem(const telecl_buffer *buffer);
telecl_arg telecl_null(void);
telecl_arg telecl_local(size_t size);

/* An argument without a name goes to the parameter at its own position. */
telecl_arg telecl_named(const char *name, telecl_arg arg);

/* The first 0 in `global` ends its dimensions. A `local` of zeros is left to the driver. */
typedef struct telecl_grid {
    size_t global[3], local[3], offset[3];
} telecl_grid;

/* `kernel` may be NULL if the program has only one. */
int telecl_launch(telecl_program *program, const char *kernel, const telecl_grid *grid, const telecl_arg *args,
                  size_t arg_count, const telecl_order *order);

#ifdef __cplusplus
}
#endif

#endif
