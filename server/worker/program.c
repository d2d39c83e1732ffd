/* Programs: ids for modules. A program's object has its module as parent and nothing else.
 * Executor's thread, but for the functions that take a build. */
#include "proto/clock.h"
#include "proto/seal.h"
#include "server/worker/builder.h"
#include "server/worker/compile.h"
#include "server/worker/context.h"
#include "server/worker/module.h"

struct module *call_module(struct call *call, object_id program)
{
    return (struct module *)((struct object *)call_object(call, program))->parent;
}

static void describe_module(const struct module *module, bool cached, struct bytes *out)
{
    struct artifact artifact = module->signature.artifact;

    artifact.cached |= cached;
    artifact.binary = (struct slice){0};
    codec_encode(out, artifact_shape(), &artifact);
}

static cl_int add_program(struct module *module, object_id id, struct failure *failure)
{
    struct object *program = object_new(module->object.worker, sizeof *program, &module->object, NULL);

    return program ? objects_add(program, id, failure) : fail_for_memory(failure);
}

/* Builder's thread. The daemon answers from the global cache, or has the source compiled. */
static cl_int fetch_and_load(struct build *build)
{
    const struct program_build *request = &build->fields.program_build;
    struct artifact artifact;

    if (link_call(build->cache,
                  (struct submission){COMMAND_OF(artifact_make, build->device->index,
                                                 slice_of(&build->device->identity), request->recipe, request->typed)},
                  NEVER, &build->artifact, &build->failure))
        return build->failure.status;
    if (!codec_parse(slice_of(&build->artifact), artifact_shape(), &artifact))
        return fail(&build->failure, STATUS_INTERNAL, "the cache gave a malformed artifact");
    cl_int status = compile_load(build, &artifact, request->recipe.options);
    if (status)
        bytes_free(&build->artifact);
    return status;
}

/* Returns the new module, which the program holds, or NULL. */
static struct module *publish(struct build *build, object_id id)
{
    struct module *module =
        module_new(build->device, build->context, build->program, slice_of(&build->artifact), &build->failure);

    build->program = NULL;
    build->artifact.size = 0;
    if (!module)
        return NULL;
    describe_module(module, false, &build->artifact);
    cl_int status = add_program(module, id, &build->failure);
    object_drop(&module->object);
    return status ? NULL : module;
}

static cl_int publish_and_remember(struct build *build)
{
    struct module *module = publish(build, build->fields.program_build.id);

    if (module)
        modules_remember(module, module_key(build->device, build->context, &build->fields.program_build));
    return build->failure.status;
}

static cl_int publish_made(struct build *build)
{
    return publish(build, build->fields.program_make.id) ? CL_SUCCESS : build->failure.status;
}

cl_int program_make(struct call *call, const struct program_make *request)
{
    const struct context *context = call_object(call, request->context);
    struct device *device = context_device(context, call_object(call, request->device), &call->failure);
    struct bytes inputs = {0};
    bool prints = false;

    if (!device || compile_check(&request->recipe, &call->failure))
        return call->failure.status;
    for (size_t i = 0; i < ids_count(request->inputs); i++) {
        const struct module *input = call_module(call, ids_at(request->inputs, i));

        bytes_add(&inputs, &input->handle, sizeof(cl_program));
        prints |= input->signature.artifact.prints;
    }
    return builder_submit(call, program_make_shape(),
                          &(struct build){.work = compile_made,
                                          .finish = publish_made,
                                          .device = device,
                                          .context = context->handle,
                                          .inputs = inputs,
                                          .inputs_print = prints});
}

cl_int program_build(struct call *call, const struct program_build *request)
{
    const struct context *context = call_object(call, request->context);
    struct device *device = context_device(context, call_object(call, request->device), &call->failure);

    if (!device || compile_check(&request->recipe, &call->failure))
        return call->failure.status;
    struct bytes key = module_key(device, context->handle, request);
    struct module *module = modules_find(call->worker, slice_of(&key));
    bytes_free(&key);
    if (!module)
        return builder_submit(
            call, program_build_shape(),
            &(struct build){
                .work = fetch_and_load, .finish = publish_and_remember, .device = device, .context = context->handle});
    call->worker->ledger->counters[COUNTER_CACHE_HITS]++;
    describe_module(module, true, &call->result);
    return add_program(module, request->id, &call->failure);
}

/* Builder's thread. */
static cl_int look(struct build *build)
{
    return link_call(
        build->cache,
        (struct submission){COMMAND_OF(artifact_make, build->device->index, slice_of(&build->device->identity),
                                       build->fields.program_lookup.recipe, .only_look = true)},
        NEVER, NULL, &build->failure);
}

cl_int program_lookup(struct call *call, const struct program_lookup *request)
{
    const struct context *context = call_object(call, request->context);

    return builder_submit(call, program_lookup_shape(),
                          &(struct build){.work = look, .device = context->devices[0], .context = context->handle});
}

cl_int program_describe(struct call *call, const struct program_describe *request)
{
    describe_module(call_module(call, request->program), false, &call->result);
    return CL_SUCCESS;
}

cl_int program_binary(struct call *call, const struct program_binary *request)
{
    const struct module *module = call_module(call, request->program);
    struct device *device = (struct device *)module->object.parent;

    struct bytes inputs = {0}, described = {0};

    if (module->signature.artifact.binary.size) {
        seal_add(&call->result, slice_of(&device->facts), &module->signature.artifact);
        return CL_SUCCESS;
    }
    bytes_add(&inputs, &module->handle, sizeof(cl_program));
    describe_module(module, false, &described);
    return builder_submit(call, program_binary_shape(),
                          &(struct build){.work = compile_seal,
                                          .device = device,
                                          .context = module->context,
                                          .inputs = inputs,
                                          .artifact = described});
}

cl_int artifact_make(struct call *call, const struct artifact_make *request)
{
    struct device *device =
        objects_find(call->worker, ID_OF_DEVICE(request->device), OBJECT_DEVICE, "device", &call->failure);

    if (!device || compile_check(&request->recipe, &call->failure) ||
        call_driver(call, context_prepare(device), "make a context"))
        return call->failure.status;
    if (!slice_equals(request->identity, slice_of(&device->identity)))
        return call_fail(call, CL_COMPILER_NOT_AVAILABLE, "the server's driver has changed; open a new session");
    return builder_submit(call, artifact_make_shape(),
                          &(struct build){.work = compile_artifact, .device = device, .context = device->context});
}
