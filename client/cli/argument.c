/* Reads a kernel's arguments. */
#include "client/cli/argument.h"

#include "client/cli/report.h"
#include "client/cli/transfer.h"

#include <stdlib.h>
#include <string.h>

static _Noreturn void die_with_signature(const telecl_kernel *kernel, const char *problem, const char *name,
                                         size_t length)
{
    char *signature = text_of("%s(", kernel->name);

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        char *longer =
            text_of("%s%s%s %s", signature, i ? ", " : "", kernel->parameters[i].type, kernel->parameters[i].name);
        free(signature);
        signature = longer;
    }
    die(OUTCOME_USAGE, "%.*s: %s; the kernel is %s)", (int)length, name, problem, signature);
}

struct argument *arguments_find(const telecl_kernel *kernel, struct argument *arguments, const char *operand)
{
    size_t length = strcspn(operand, "=");

    for (size_t i = 0; i < kernel->parameter_count; i++)
        if (strncmp(kernel->parameters[i].name, operand, length) == 0 && !kernel->parameters[i].name[length])
            return &arguments[i];
    die_with_signature(kernel, "there is no such parameter", operand, length);
}

struct argument *arguments_match(const telecl_kernel *kernel, char *const *operands)
{
    struct argument *arguments = allocated(calloc(kernel->parameter_count + 1, sizeof *arguments));

    for (; *operands; operands++) {
        if (!strchr(*operands, '='))
            die_with_signature(kernel, "an argument is NAME=VALUE, with no spaces", *operands, strlen(*operands));
        struct argument *argument = arguments_find(kernel, arguments, *operands);
        if (argument->text)
            die(OUTCOME_USAGE, "%.*s: it is given twice", (int)strcspn(*operands, "="), *operands);
        argument->text = strchr(*operands, '=') + 1;
    }
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const telecl_parameter *parameter = arguments[i].parameter = &kernel->parameters[i];
        bool may_be_output = parameter->kind == TELECL_PARAMETER_BUFFER && !parameter->is_const;
        if (!arguments[i].text)
            die_with_signature(
                kernel, may_be_output ? "no value is given (an output may be zeros:LENGTH)" : "no value is given",
                parameter->name, strlen(parameter->name));
    }
    return arguments;
}

void arguments_free(struct argument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        array_free(&arguments[i].array);
    free(arguments);
}

/* Reads "PREFIX:COUNT". Returns false if the text starts otherwise. */
static bool read_count(const struct argument *argument, const char *prefix, uint64_t *count)
{
    if (strncmp(argument->text, prefix, strlen(prefix)) != 0)
        return false;
    if (telecl_scalar_parse(telecl_type_named("ulong"), count, argument->text + strlen(prefix)) || !*count)
        die(OUTCOME_USAGE, "%s: \"%s\" needs a whole number above 0 after its colon", argument->parameter->name,
            argument->text);
    return true;
}

static void read_array(struct argument *argument)
{
    if (argument->text[0] == '@')
        array_load(&argument->array, argument->text + 1);
    else
        numbers_read(&argument->array,
                     (struct input){argument->parameter->name, argument->text, strlen(argument->text)});
}

/* One number fills every component of a vector. */
static telecl_arg prepare_value(struct argument *argument)
{
    struct array *array = &argument->array;
    const telecl_type *type = array->type;

    read_array(argument);
    if (type && array->size == type->scalar_size)
        while (array->size < type->size) {
            void *place = array_add_scalar(array);
            memcpy(place, array->data, type->scalar_size);
        }
    if (type && array->size != type->size)
        die(OUTCOME_USAGE, "%s: it takes one %s, not %zu numbers%s", argument->parameter->name, type->name,
            array_scalar_count(array), type->width == 1 ? "; decimals are written with a point" : "");
    return telecl_bytes(array->data, array->size);
}

static telecl_arg prepare_buffer(struct argument *argument, telecl_session *session)
{
    const char *name = argument->parameter->name;
    const struct array *array = &argument->array;
    size_t step = array->type ? array->type->size : 1;
    uint64_t length;

    if (strcmp(argument->text, "null") == 0)
        return telecl_null();
    if (!read_count(argument, "zeros:", &length)) {
        read_array(argument);
        if (array->size % step)
            die(OUTCOME_USAGE, "%s: one number is no whole %s", name, array->type->name);
        length = array->size / step;
    }
    if (!(argument->buffer = telecl_buffer_new(session, argument->parameter->element, length, NULL, 0)))
        die_of_library();
    if (array->size)
        transfer_up(argument->buffer, name, array->data);
    return telecl_mem(argument->buffer);
}

telecl_arg argument_prepare(struct argument *argument, telecl_session *session)
{
    const telecl_parameter *parameter = argument->parameter;
    uint64_t size;

    argument->array.type = parameter->element ? telecl_type_named(parameter->element) : NULL;
    if (parameter->kind == TELECL_PARAMETER_VALUE)
        return prepare_value(argument);
    if (parameter->kind == TELECL_PARAMETER_BUFFER)
        return prepare_buffer(argument, session);
    if (parameter->kind != TELECL_PARAMETER_LOCAL)
        die(OUTCOME_USAGE, "%s: the command line cannot give a %s", parameter->name, parameter->type);
    if (!read_count(argument, "local:", &size))
        die(OUTCOME_USAGE, "%s: local memory is given as %s=local:BYTES", parameter->name, parameter->name);
    return telecl_local(size);
}
