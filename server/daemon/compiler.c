/* Serves a worker's requests for artifacts. Each process's own thread. */
#include "server/daemon/compiler.h"

#include "server/daemon/cache.h"
#include "server/daemon/pool.h"

#include <poll.h>

#define CHECK_INTERVAL_NS (200 * MILLISECOND_NS)

static void await_compiler(const struct process *worker, struct process *compiler, struct pending *pending)
{
    int64_t patience_ns = worker->daemon->options.build_timeout_ns, deadline_ns = clock_deadline(patience_ns);

    for (;;) {
        int64_t check_ns = clock_deadline(CHECK_INTERVAL_NS);

        if (link_wait(compiler->link, pending, STAGE_ENDED, check_ns < deadline_ns ? check_ns : deadline_ns))
            return;
        if (clock_now_ns() >= deadline_ns)
            process_stop(compiler, STATUS_BUILD_TIMEOUT, "the build took longer than the limit of %g seconds",
                         (double)patience_ns / (double)SECOND_NS);
        if (process_is_gone(worker))
            process_stop(compiler, STATUS_SESSION_ENDED, "the session that asked for the build has ended");
    }
}

static cl_int compile_once(const struct process *worker, const struct artifact_make *request, struct bytes *artifact,
                           struct failure *failure)
{
    struct pool *pool = worker->daemon->pool;
    struct process *compiler = pool_take(pool, worker->token, ROLE_COMPILER, failure);
    struct pending pending = {0};

    if (!compiler)
        return failure->status;
    cl_int status = link_submit(
        compiler->link, &(struct submission){OP_artifact_make, request, .flags = FRAME_AWAITED, .pending = &pending},
        failure);
    if (!status) {
        await_compiler(worker, compiler, &pending);
        status = pending_outcome(&pending, failure);
    }
    if (status && link_broken(compiler->link, failure))
        status = process_cause(compiler, failure);
    if (compiler->stopped || status == CL_COMPILER_NOT_AVAILABLE)
        process_discard(compiler);
    else
        pool_return(pool, compiler);
    bytes_free(artifact);
    *artifact = pending.result;
    pending.result = (struct bytes){0};
    pending_free(&pending);
    return status == STATUS_KERNEL_CRASHED ? (failure->status = CL_BUILD_PROGRAM_FAILURE) : status;
}

static cl_int compile(const struct process *worker, const struct artifact_make *request, const struct digest *key,
                      struct bytes *artifact, struct failure *failure)
{
    cl_int status = compile_once(worker, request, artifact, failure);
    struct artifact parsed;

    /* A waiting compiler may be older than the driver that is installed now. */
    if (status == CL_COMPILER_NOT_AVAILABLE)
        status = compile_once(worker, request, artifact, failure);
    if (status)
        return status;
    if (!codec_parse(slice_of(artifact), artifact_shape(), &parsed) || !parsed.binary.size) {
        bytes_free(artifact);
        return fail(failure, CL_BUILD_PROGRAM_FAILURE, "the compiler made no binary");
    }
    cache_put(worker->daemon->cache, key, slice_of(artifact));
    return CL_SUCCESS;
}

static cl_int obtain(const struct process *worker, const struct artifact_make *request, struct bytes *artifact,
                     bool *cached, struct failure *failure)
{
    struct cache *cache = worker->daemon->cache;
    struct digest key = cache_key(request);
    cl_int status = CL_SUCCESS;

    if (request->only_look)
        return cache_has(cache, &key) ? CL_SUCCESS : fail(failure, STATUS_NOT_FOUND, "the source is not cached");
    while (!cache_claim(cache, &key))
        if (process_is_gone(worker))
            return fail(failure, STATUS_SESSION_ENDED, "the session has ended");
    *cached = cache_get(cache, &key, request->typed, artifact);
    if (!*cached)
        status = compile(worker, request, &key, artifact, failure);
    cache_unclaim(cache, &key);
    return status;
}

static bool answer(const struct process *worker, struct transport *transport, const struct frame *frame)
{
    struct bytes made = {0}, result = {0}, out = {0};
    struct failure failure = {0};
    struct artifact_make request;
    struct artifact artifact;
    bool cached = false;

    if (frame->header.opcode != OP_artifact_make || frame->header.payload_size || worker->role != ROLE_SESSION ||
        !codec_parse(frame->body, artifact_make_shape(), &request))
        return false;
    cl_int status = obtain(worker, &request, &made, &cached, &failure);
    if (codec_parse(slice_of(&made), artifact_shape(), &artifact)) {
        artifact.cached = cached;
        codec_encode(&result, artifact_shape(), &artifact);
    }
    bytes_free(&made);
    size_t start = frame_open(&out, (struct frame_header){.opcode = OP_REPLY, .serial = frame->header.serial});
    codec_encode(&out, reply_shape(),
                 &(struct reply){.status = status, .detail = failure.detail, .result = slice_of(&result)});
    frame_close(&out, start);
    bool sent = !result.failed && !out.failed && transport_send_all(transport, slice_of(&out));
    bytes_free(&result);
    bytes_free(&out);
    return sent;
}

void compiler_serve(struct process *worker)
{
    struct transport transport = transport_of_socket(worker->channels.cache);
    struct reader reader = {.transport = &transport};
    struct frame frame;

    for (enum io io; (io = reader_peek(&reader, &frame)) != IO_CLOSED;) {
        if (io == IO_BLOCKED) {
            poll(&(struct pollfd){.fd = transport.fd, .events = POLLIN}, 1, -1);
            continue;
        }
        if (!answer(worker, &transport, &frame))
            break;
        reader_consume(&reader, &frame);
    }
    bytes_free(&reader.buffer);
}
