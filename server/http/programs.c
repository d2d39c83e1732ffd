/* The routes about programs. The connection's thread. */
#include "server/http/programs.h"

#include "proto/recipe.h"
#include "server/daemon/text.h"

#include <stdlib.h>

static struct slice slice_of_string(const json_t *string)
{
    return (struct slice){json_string_value(string), json_string_length(string)};
}

cl_int programs_read_recipe(struct request *request, const json_t *fields, struct recipe *recipe, struct bytes *headers)
{
    json_t *files = json_object_get(fields, "headers"), *text;
    const char *options = fields_text(fields, "options"), *name;
    struct header *list = calloc(json_object_size(files) + 1, sizeof *list);
    size_t count = 0;

    if (!list)
        return fail_for_memory(&request->failure);
    json_object_foreach (files, name, text)
        list[count++] = (struct header){name, slice_of_string(text)};
    cl_int status = recipe_add_headers(headers, list, count, &request->failure);
    free(list);
    *recipe =
        (struct recipe){slice_of_string(json_object_get(fields, "source")), options ? options : "", slice_of(headers)};
    return status ? status : codec_check(recipe_shape(), recipe, &request->failure);
}

struct slice programs_build(struct request *request, const json_t *fields, object_id id)
{
    struct program_build build = {.id = id, .context = ID_SESSION_CONTEXT, .typed = true};
    struct bytes headers = {0};
    struct artifact artifact;
    const struct pending *pending = NULL;

    if (!programs_read_recipe(request, fields, &build.recipe, &headers))
        pending = exchange_submit(request, (struct submission){OP_program_build, &build}, (struct region){0});
    bytes_free(&headers);
    if (pending && !exchange_await(request, NEVER))
        return slice_of(&pending->result);
    if (pending && pending->stage == STAGE_ENDED &&
        codec_parse(slice_of(&pending->result), artifact_shape(), &artifact))
        request_add_problem(request, "log", text_json(artifact.log));
    return (struct slice){0};
}

struct known_program *programs_find(struct request *request, object_id id)
{
    struct known_program *program = id ? session_find_program(request->session, id) : NULL;

    if (program || !id)
        return program;
    const struct pending *pending = exchange_call(request, (struct submission){COMMAND_OF(program_describe, id)});
    return pending ? session_learn_program(request->session, id, slice_of(&pending->result), &request->failure) : NULL;
}

static json_t *parameter_json(const struct parameter_info *parameter)
{
    static const char *const kinds[PARAMETER_KIND_COUNT] = {
        [PARAMETER_UNKNOWN] = "unknown", [PARAMETER_VALUE] = "value", [PARAMETER_BUFFER] = "buffer",
        [PARAMETER_LOCAL] = "local",     [PARAMETER_IMAGE] = "image", [PARAMETER_SAMPLER] = "sampler",
    };
    static const char *const spaces[] = {"global", "local", "constant", "private"};
    uint32_t space = parameter->address - CL_KERNEL_ARG_ADDRESS_GLOBAL;

    return json_pack("{so so ss ss? ss? sb so*}", "name", text_json_of(parameter->name), "type",
                     text_json_of(parameter->type_name), "kind", kinds[parameter->kind], "element",
                     parameter->element ? element_name(parameter->element) : NULL, "address_space",
                     space < COUNT_OF(spaces) ? spaces[space] : NULL, "const",
                     (parameter->qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0, "size",
                     parameter->size ? json_integer(parameter->size) : NULL);
}

static json_t *kernel_json(const struct kernel *kernel)
{
    const struct kernel_info *info = &kernel->info;
    const uint64_t *required = info->required_group;
    json_t *parameters = json_array();

    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        json_array_append_new(parameters, parameter_json(&kernel->parameters[i]));
    return json_pack("{so so sI sI so? sI sI so}", "name", text_json_of(info->name), "attributes",
                     text_json_of(info->attributes), "max_work_group_size", (json_int_t)info->group_limit,
                     "work_group_multiple", (json_int_t)info->group_multiple, "required_work_group_size",
                     required[0]
                         ? json_pack("[III]", (json_int_t)required[0], (json_int_t)required[1], (json_int_t)required[2])
                         : NULL,
                     "local_memory", (json_int_t)info->local_memory, "private_memory", (json_int_t)info->private_memory,
                     "parameters", parameters);
}

static json_t *program_json(struct request *request, object_id id)
{
    struct known_program *program = programs_find(request, id);

    if (!program)
        return NULL;
    const struct signature *signature = &program->signature;
    json_t *kernels = json_array();
    for (uint32_t i = 0; i < signature->kernel_count; i++)
        json_array_append_new(kernels, kernel_json(&signature->kernels[i]));
    json_t *object = json_pack("{ss sb so so}", "id", id_format(id).text, "cached", signature->artifact.cached,
                               "kernels", kernels, "log", text_json(signature->artifact.log));
    known_program_drop(program);
    return object;
}

static cl_int answer_with_program(struct request *request, object_id id)
{
    json_t *program = program_json(request, id);

    return request->failure.status ? request->failure.status : request_answer(request, program);
}

static object_id program_id(struct request *request, const json_t *fields)
{
    return exchange_id(request, fields_text(fields, "program"), OBJECT_PROGRAM, "program");
}

cl_int api_program_create(struct request *request, json_t *fields)
{
    object_id id = exchange_new_id(request, OBJECT_PROGRAM, false);
    struct slice artifact = programs_build(request, fields, id);

    if (!request->failure.status)
        known_program_drop(session_learn_program(request->session, id, artifact, &request->failure));
    return request->failure.status ? request->failure.status : answer_with_program(request, id);
}

cl_int api_program_get(struct request *request, json_t *fields)
{
    object_id id = program_id(request, fields);

    /* What the session remembers may have been deleted through a stream. */
    if (id && exchange_call(request, (struct submission){COMMAND_OF(program_describe, id)}))
        answer_with_program(request, id);
    return request->failure.status;
}

cl_int api_programs_list(struct request *request, json_t *fields)
{
    (void)fields;
    return exchange_list(request, "programs", OBJECT_PROGRAM, program_json);
}

cl_int api_program_binary(struct request *request, json_t *fields)
{
    object_id id = program_id(request, fields);
    const struct pending *pending =
        id ? exchange_call(request, (struct submission){COMMAND_OF(program_binary, id)}) : NULL;

    return pending ? request_answer_bytes(request, slice_of(&pending->result), "application/octet-stream")
                   : request->failure.status;
}

cl_int api_program_delete(struct request *request, json_t *fields)
{
    session_forget_program(request->session, id_parse(fields_text(fields, "program"), OBJECT_PROGRAM));
    return exchange_delete(request, fields, "program", OBJECT_PROGRAM);
}
