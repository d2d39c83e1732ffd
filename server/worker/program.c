/* Programs: ids for modules. A program's object has its module as parent and nothing else.
 * Executor's thread, but for the functions that take a build. */
#include "proto/clock.h"
#include "proto/seal.h"
#include "server/worker/builder.h"
#include "server/worker/compile.h"
#include "server/worker/context.h"
#include "server/worker/module.h"

static struct module *call_module(struct call *call, object_id program)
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

static cl_int publish(struct build *build)
{
    struct module *module =
        module_new(build->device, build->context, build->program, slice_of(&build->artifact), &build->failure);

    build->program = NULL;
    build->artifact.size = 0;
    if (!module)
        return build->failure.status;
    modules_remember(module, module_key(build->device, build->context, &build->fields.program_build));
    describe_module(module, false, &build->artifact);
    cl_int status = add_program(module, build->fields.program_build.id, &build->failure);
    object_drop(&module->object);
    return status;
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
            &(struct build){.work = fetch_and_load, .finish = publish, .device = device, .context = context->handle});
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
    const struct device *device = (const struct device *)module->object.parent;

    seal_add(&call->result, slice_of(&device->facts), &module->signature.artifact);
    return CL_SUCCESS;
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
