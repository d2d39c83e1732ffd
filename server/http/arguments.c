/* Reads a launch's arguments. The connection's thread. */
#include "server/http/arguments.h"

#include "server/http/buffers.h"
#include "server/http/document.h"
#include "server/http/values.h"

#include <stdlib.h>

/* One argument being read. A failure's detail is about the argument alone; arguments_read names the parameter. */
struct reading {
    struct request *request;
    const struct parameter_info *parameter;
    struct argument argument;
    struct bytes value;
    struct output output;
};

static cl_int read_stored_buffer(struct reading *reading, const json_t *fields)
{
    struct request *request = reading->request;
    struct place place = {0};

    if (!fields_flag(fields, "out", false))
        place.id = exchange_id(request, fields_text(fields, "buffer"), OBJECT_MEMORY, "buffer");
    else if (!buffers_find(request, fields, "buffer", &place))
        reading->output =
            (struct output){.size = place.size, .element = place.element ? place.element : reading->parameter->element};
    reading->argument = (struct argument){ARGUMENT_MEMORY, place.id};
    reading->output.element = fields_element(fields, "type", reading->output.element);
    return request->failure.status;
}

static cl_int read_new_buffer(struct reading *reading, const json_t *fields)
{
    struct buffer_create create = {.id = exchange_new_id(reading->request, OBJECT_MEMORY, true),
                                   .element = fields_element(fields, "type", reading->parameter->element)};

    if (buffers_submit_new(reading->request, fields, "", &create))
        return reading->request->failure.status;
    reading->argument = (struct argument){ARGUMENT_MEMORY, create.id};
    reading->output = (struct output){.size = create.size, .element = create.element};
    return CL_SUCCESS;
}

static cl_int read_buffer(struct reading *reading, const json_t *fields)
{
    static const char *const of_new_buffers[] = {"data", "length", "size"};
    struct request *request = reading->request;

    for (size_t i = 0; i < COUNT_OF(of_new_buffers); i++)
        if (fields_exclude(fields, of_new_buffers[i], "buffer", &request->failure))
            return request->failure.status;
    if (fields_has(fields, "buffer") ? read_stored_buffer(reading, fields) : read_new_buffer(reading, fields))
        return request->failure.status;
    if (!fields_flag(fields, "out", false))
        return CL_SUCCESS;
    reading->output.buffer = reading->argument.number;
    return buffers_check_json_read(request, fields, reading->output.size, &reading->output.element);
}

static cl_int read_object(struct reading *reading, json_t *fields)
{
    struct request *request = reading->request;

    if (fields_check(fields, ARGUMENT_RULES, "", &request->failure))
        return request->failure.status;
    if ((fields_has(fields, "local") || fields_has(fields, "bytes")) && json_object_size(fields) > 1)
        return request_fail(request, STATUS_BAD_REQUEST, "\"local\" and \"bytes\" each stand alone, unlike in %s",
                            document_excerpt(fields).text);
    if (fields_has(fields, "local")) {
        reading->argument = (struct argument){ARGUMENT_LOCAL, fields_count(fields, "local", 0)};
        return CL_SUCCESS;
    }
    if (fields_has(fields, "bytes"))
        return values_read(json_object_get(fields, "bytes"), 0, "bytes", &reading->value, &request->failure);
    if (reading->parameter->kind != PARAMETER_BUFFER && reading->parameter->kind != PARAMETER_UNKNOWN) {
        reading->argument.kind = ARGUMENT_MEMORY;
        return CL_SUCCESS;
    }
    return read_buffer(reading, fields);
}

static cl_int read_plain(struct reading *reading, json_t *given)
{
    const struct parameter_info *parameter = reading->parameter;
    struct request *request = reading->request;

    if (parameter->kind == PARAMETER_BUFFER && json_is_array(given)) {
        json_t *fields = json_pack("{sO}", "data", given);
        cl_int status = read_new_buffer(reading, fields);

        json_decref(fields);
        return status;
    }
    if (parameter->kind == PARAMETER_BUFFER || parameter->kind == PARAMETER_LOCAL)
        return request_fail(request, CL_INVALID_ARG_VALUE, "takes %s, not %s",
                            parameter->kind == PARAMETER_LOCAL
                                ? "{\"local\": BYTES}"
                                : "{\"buffer\": ID}, {\"data\": [...]}, {\"length\": N} or null",
                            document_excerpt(given).text);
    if (parameter->kind != PARAMETER_VALUE)
        return request_fail(request, CL_INVALID_ARG_VALUE, "JSON cannot give an argument of this kind");
    if (!parameter->element)
        return request_fail(request, CL_INVALID_ARG_VALUE, "takes {\"bytes\": BASE64}, not %s",
                            document_excerpt(given).text);
    if (values_read_element(given, parameter->element, "value", &reading->value, &request->failure) == CL_INVALID_VALUE)
        request->failure.status = CL_INVALID_ARG_VALUE;
    return request->failure.status;
}

static cl_int read_argument(struct request *request, const struct kernel *kernel, uint32_t index, json_t *given,
                            struct arguments *arguments)
{
    struct reading reading = {
        request, &kernel->parameters[index], {json_is_null(given) ? ARGUMENT_NULL : ARGUMENT_VALUE}};
    struct failure *failure = &request->failure;

    if (!given)
        fail(failure, CL_INVALID_KERNEL_ARGS, "no argument is given");
    else if (json_is_object(given))
        read_object(&reading, given);
    else if (!json_is_null(given))
        read_plain(&reading, given);
    if (failure->status)
        kernel_fail(kernel, index, failure, failure->status, "%s", failure->detail);

    reading.argument.value = slice_of(&reading.value);
    if (!failure->status && !kernel_check_argument(kernel, index, &reading.argument, failure))
        codec_encode(&arguments->list, argument_shape(), &reading.argument);
    reading.output.parameter = index;
    if (reading.output.buffer)
        arguments->outputs[arguments->output_count++] = reading.output;
    bytes_free(&reading.value);
    return failure->status;
}

static cl_int check_shape(const struct kernel *kernel, json_t *given, struct failure *failure)
{
    const char *name;
    json_t *value;
    uint32_t index;

    if (!given || json_is_array(given))
        return kernel_check_count(kernel, json_array_size(given), failure);
    if (!json_is_object(given))
        return fail(failure, STATUS_BAD_REQUEST, "args: %s is neither a list nor an object",
                    document_excerpt(given).text);
    json_object_foreach (given, name, value)
        if (kernel_find_parameter(kernel, name, &index, failure))
            return failure->status;
    return CL_SUCCESS;
}

cl_int arguments_read(struct request *request, const struct kernel *kernel, json_t *given, struct arguments *arguments)
{
    cl_int status = check_shape(kernel, given, &request->failure);

    *arguments = (struct arguments){.outputs = calloc(kernel->parameter_count + 1, sizeof *arguments->outputs)};
    if (!arguments->outputs)
        return fail_for_memory(&request->failure);
    for (uint32_t i = 0; !status && i < kernel->parameter_count; i++)
        status = read_argument(request, kernel, i,
                               json_is_array(given) ? json_array_get(given, i)
                                                    : json_object_get(given, kernel->parameters[i].name),
                               arguments);
    return !status && arguments->list.failed ? fail_for_memory(&request->failure) : status;
}

void arguments_free(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->output_count; i++)
        bytes_free(&arguments->outputs[i].contents);
    free(arguments->outputs);
    bytes_free(&arguments->list);
}
