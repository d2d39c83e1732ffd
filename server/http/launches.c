/* The routes that launch kernels: in a session, and as a whole job. The connection's thread. */
#include "proto/rules.h"
#include "server/http/arguments.h"
#include "server/http/buffers.h"
#include "server/http/devices.h"
#include "server/http/document.h"
#include "server/http/programs.h"
#include "server/http/values.h"

static cl_int read_grid(struct request *request, const json_t *fields, const struct kernel *kernel, struct grid *grid)
{
    grid->dimensions = fields_sizes(fields, "global", grid->global);
    uint32_t local_count = fields_sizes(fields, "local", grid->local),
             offset_count = fields_sizes(fields, "offset", grid->offset);
    const char *odd = local_count && local_count != grid->dimensions ? "local" : "offset";

    if ((local_count && local_count != grid->dimensions) || (offset_count && offset_count != grid->dimensions))
        return request_fail(request, CL_INVALID_WORK_DIMENSION, "%s: %s does not have the %u dimensions of \"global\"",
                            odd, document_excerpt(json_object_get(fields, odd)).text, grid->dimensions);
    if (local_count && !grid->local[0])
        return request_fail(request, CL_INVALID_WORK_GROUP_SIZE, "local[0]: 0 is too small");
    kernel_complete_grid(kernel, grid);
    return CL_SUCCESS;
}

static cl_int check_outputs(struct request *request, const json_t *fields, const struct arguments *arguments)
{
    uint64_t total = 0;

    if (arguments->output_count && !fields_flag(fields, "wait", true))
        return request_fail(request, STATUS_BAD_REQUEST, "wait: false cannot go with an argument that has \"out\"");
    for (size_t i = 0; i < arguments->output_count; i++)
        total += arguments->outputs[i].size;
    if (buffers_check_json_read(request, NULL, total, &(element_type){0}))
        return request->failure.status;
    return request->rehearsal ? CL_SUCCESS : request_charge(request, total);
}

static void submit_reads(struct request *request, const struct submission *launch, struct arguments *arguments)
{
    for (struct output *output = arguments->outputs; output < arguments->outputs + arguments->output_count; output++) {
        size_t size = request->rehearsal ? 0 : output->size;

        if (!bytes_reserve(&output->contents, size)) {
            fail_for_memory(&request->failure);
            return;
        }
        output->contents.size = size;
        exchange_submit(request,
                        (struct submission){COMMAND_OF(memory_read, output->buffer, box_of_range(0, output->size)),
                                            .order = {launch->order.queue}, .flags = launch->flags},
                        region_of_run(output->contents.data, size));
    }
}

static cl_int add_outputs(struct request *request, const struct kernel *kernel, const struct arguments *arguments)
{
    json_t *outputs = json_object(), *answer = json_pack("{so}", "outputs", outputs);
    int error = json_object_update(answer, request->answer);

    for (const struct output *output = arguments->outputs;
         !error && output < arguments->outputs + arguments->output_count; output++)
        error = json_object_set_new_nocheck(outputs, kernel->parameters[output->parameter].name,
                                            values_json(slice_of(&output->contents), output->element));
    request_answer(request, answer);
    return error ? fail_for_memory(&request->failure) : CL_SUCCESS;
}

static cl_int launch_kernel(struct request *request, const json_t *fields, object_id program,
                            const struct signature *signature)
{
    struct kernel_launch launch = {.program = program,
                                   .strict = true,
                                   .printing = fields_flag(fields, "wait", true) ? PRINTING_OWN : PRINTING_KEPT};
    struct submission submission = {.opcode = OP_kernel_launch, .fields = &launch};
    struct arguments arguments = {0};
    struct bytes after = {0};

    if (signature_find(signature, fields_text(fields, "kernel"), &launch.kernel, &request->failure))
        return request->failure.status;
    const struct kernel *kernel = &signature->kernels[launch.kernel];
    if (!read_grid(request, fields, kernel, &launch.grid) &&
        !arguments_read(request, kernel, json_object_get(fields, "args"), &arguments) &&
        !check_outputs(request, fields, &arguments) && !exchange_order(request, fields, &submission, &after)) {
        launch.arguments = slice_of(&arguments.list);
        const struct pending *pending = exchange_submit(request, submission, (struct region){0});
        submit_reads(request, &submission, &arguments);
        if (!exchange_await(request, NEVER) && !exchange_answer(request, &submission, pending) &&
            (arguments.output_count || request->session->is_runner))
            add_outputs(request, kernel, &arguments);
    }
    /* Reads that are still under way must let go of the outputs first. */
    exchange_end(request);
    arguments_free(&arguments);
    bytes_free(&after);
    return request->failure.status;
}

cl_int api_launch(struct request *request, json_t *fields)
{
    object_id id = exchange_id(request, fields_text(fields, "program"), OBJECT_PROGRAM, "program");
    struct known_program *program = programs_find(request, id);

    if (program)
        launch_kernel(request, fields, id, &program->signature);
    known_program_drop(program);
    return request->failure.status;
}

cl_int api_run(struct request *request, json_t *fields)
{
    struct signature signature;
    uint32_t device;

    if (devices_choose(request, fields, &device) ||
        !(request->session = sessions_take_runner(request->daemon, request->token, device, &request->failure)))
        return request->failure.status;
    object_id id = exchange_new_id(request, OBJECT_PROGRAM, true);
    struct slice artifact = programs_build(request, fields, id);
    if (request->failure.status || signature_read(&signature, artifact, &request->failure))
        return request->failure.status;
    if (!launch_kernel(request, fields, id, &signature))
        json_object_set_new(request->answer, "cached", json_boolean(signature.artifact.cached));
    signature_free(&signature);
    return request->failure.status;
}
