/* Building, finding and describing programs. Any thread. */
#include "client/lib/program.h"

#include "client/includes/includes.h"
#include "proto/recipe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void program_destroy(struct handle *handle)
{
    telecl_program *program = (telecl_program *)handle;

    signature_free(&program->signature);
    bytes_free(&program->log);
    free(program->kernels);
    free(program->parameters);
    free(program);
}

static telecl_parameter parameter_of(const struct parameter_info *info)
{
    static const telecl_parameter_kind kinds[PARAMETER_KIND_COUNT] = {
        [PARAMETER_VALUE] = TELECL_PARAMETER_VALUE,
        [PARAMETER_BUFFER] = TELECL_PARAMETER_BUFFER,
        [PARAMETER_LOCAL] = TELECL_PARAMETER_LOCAL,
    };

    return (telecl_parameter){
        info->name, info->type_name, info->element ? element_name(info->element) : NULL, kinds[info->kind],
        info->qualifiers & CL_KERNEL_ARG_TYPE_CONST || info->address == CL_KERNEL_ARG_ADDRESS_CONSTANT};
}

static telecl_kernel kernel_of(const struct kernel *kernel, telecl_parameter *parameters)
{
    const struct kernel_info *info = &kernel->info;

    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        parameters[i] = parameter_of(&kernel->parameters[i]);
    return (telecl_kernel){
        .name = info->name,
        .attributes = info->attributes,
        .parameters = parameters,
        .parameter_count = kernel->parameter_count,
        .max_work_group_size = info->group_limit,
        .work_group_multiple = info->group_multiple,
        .required_work_group_size = {info->required_group[0], info->required_group[1], info->required_group[2]},
        .local_memory = info->local_memory,
        .private_memory = info->private_memory,
    };
}

static int describe(telecl_program *program, struct slice artifact)
{
    const struct signature *signature = &program->signature;
    struct failure failure;
    size_t parameter_count = 0;

    if (signature_read(&program->signature, artifact, &failure))
        return error_set(&failure);
    for (uint32_t i = 0; i < signature->kernel_count; i++)
        parameter_count += signature->kernels[i].parameter_count;
    program->kernels = calloc(signature->kernel_count + 1, sizeof *program->kernels);
    program->parameters = calloc(parameter_count + 1, sizeof *program->parameters);
    if (!program->kernels || !program->parameters)
        return error_for_memory();

    telecl_parameter *parameters = program->parameters;
    for (uint32_t i = 0; i < signature->kernel_count; parameters += signature->kernels[i++].parameter_count)
        program->kernels[i] = kernel_of(&signature->kernels[i], parameters);
    bytes_add_slice(&program->log, signature->artifact.log);
    program->info = (telecl_program_info){"", signature->artifact.cached, bytes_text(&program->log), program->kernels,
                                          signature->kernel_count};
    memcpy(program->info.id, id_format(program->handle.id).text, sizeof program->info.id);
    return 0;
}

/* Makes a handle from the artifact that a command gives. */
static telecl_program *program_from(telecl_session *session, object_id id, struct submission submission)
{
    telecl_program *program = handle_new(session, sizeof *program, id, program_destroy);
    struct bytes result = {0};
    struct artifact artifact;

    if (!program)
        return NULL;
    int code = session_call(session, submission, &result);
    if (!code)
        code = describe(program, slice_of(&result));
    else if (codec_parse(slice_of(&result), artifact_shape(), &artifact))
        error_append(slice_trim(artifact.log));
    bytes_free(&result);
    if (code)
        handle_free(&program->handle, submission.opcode == OP_program_build);
    return code ? NULL : program;
}

/* The recipe points into `source` and `list`. */
static int read_recipe(const telecl_session *session, const telecl_source *source, struct recipe *recipe,
                       struct bytes *list)
{
    struct failure failure;

    if (!session)
        return error_for_null("session");
    if (!source || !source->text || (source->header_count && !source->headers))
        return error_format(CL_INVALID_VALUE, "source: it, its text or its headers are NULL");
    struct header *headers = calloc(source->header_count + 1, sizeof *headers);
    if (!headers)
        return error_for_memory();
    for (size_t i = 0; i < source->header_count; i++)
        headers[i] = (struct header){source->headers[i].name ? source->headers[i].name : "",
                                     slice_of_text(source->headers[i].text)};
    cl_int status = recipe_add_headers(list, headers, source->header_count, &failure);
    free(headers);
    *recipe = (struct recipe){slice_of_text(source->text), source->options, slice_of(list)};
    return status ? error_set(&failure) : 0;
}

static telecl_program *build_recipe(telecl_session *session, const struct recipe *recipe)
{
    object_id id = link_new_id(session->remote.link, OBJECT_PROGRAM);
    struct program_build build = {.id = id, .context = ID_SESSION_CONTEXT, .recipe = *recipe, .typed = true};

    return program_from(session, id, (struct submission){OP_program_build, &build});
}

telecl_program *telecl_build_source(telecl_session *session, const telecl_source *source)
{
    struct bytes headers = {0};
    struct recipe recipe;
    telecl_program *program = read_recipe(session, source, &recipe, &headers) ? NULL : build_recipe(session, &recipe);

    bytes_free(&headers);
    return program;
}

static cl_int read_source(const char *path, struct bytes *text, struct failure *failure)
{
    if (!bytes_add_file(text, path, BOUND_SOURCE))
        return fail(failure, errno == EFBIG ? STATUS_TOO_LARGE : STATUS_BAD_REQUEST, "%.300s: %s", path,
                    strerror(errno));
    if (text->size && memchr(text->data, '\0', text->size))
        return fail(failure, STATUS_BAD_REQUEST, "%.300s: it is UTF-16 or not text; save it as UTF-8", path);
    return CL_SUCCESS;
}

telecl_program *telecl_build_file(telecl_session *session, const char *path, const char *options)
{
    struct bytes text = {0};
    struct gathered gathered = {0};
    struct failure failure;
    telecl_program *program = NULL;

    if (!session || !path)
        error_for_null(session ? "path" : "session");
    else if (read_source(path, &text, &failure) ||
             includes_gather(&(struct includes_request){slice_of(&text), path, options}, &gathered, &failure))
        error_set(&failure);
    else
        program = build_recipe(session, &gathered.recipe);
    gathered_free(&gathered);
    bytes_free(&text);
    return program;
}

telecl_program *telecl_build(telecl_session *session, const char *source, const char *options)
{
    return telecl_build_source(session, &(telecl_source){source, options});
}

int telecl_is_cached(telecl_session *session, const telecl_source *source)
{
    struct program_lookup lookup = {.context = ID_SESSION_CONTEXT};
    struct bytes headers = {0};
    int code = read_recipe(session, source, &lookup.recipe, &headers);

    if (!code)
        code = session_call(session, (struct submission){OP_program_lookup, &lookup}, NULL);
    bytes_free(&headers);
    if (code == STATUS_NOT_FOUND)
        return 0;
    return code ? code : 1;
}

telecl_program *telecl_program_find(telecl_session *session, const char *id)
{
    object_id parsed;

    if (session_read_id(session, id, OBJECT_PROGRAM, &parsed))
        return NULL;
    return program_from(session, parsed, (struct submission){COMMAND_OF(program_describe, parsed)});
}

const telecl_program_info *telecl_program_describe(const telecl_program *program)
{
    return program ? &program->info : NULL;
}

void *telecl_program_binary(telecl_program *program, size_t *size)
{
    struct bytes binary = {0};

    if (program ? session_call(program->handle.session,
                               (struct submission){COMMAND_OF(program_binary, program->handle.id)}, &binary)
                : error_for_null("program"))
        bytes_free(&binary);
    *size = binary.size;
    return binary.data;
}

void telecl_program_free(telecl_program *program)
{
    if (program)
        handle_free(&program->handle, true);
}
