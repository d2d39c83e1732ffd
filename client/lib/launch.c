/* Launches and their arguments. Any thread. */
#include "client/lib/program.h"

#include <string.h>

enum kind { UNSET, SIGNED, UNSIGNED, REAL, BYTES, MEMORY, NOTHING, LOCAL };

telecl_arg telecl_int(int64_t value)
{
    return (telecl_arg){.kind = SIGNED, .number.integer = value};
}

telecl_arg telecl_uint(uint64_t value)
{
    return (telecl_arg){.kind = UNSIGNED, .number.natural = value};
}

telecl_arg telecl_real(double value)
{
    return (telecl_arg){.kind = REAL, .number.real = value};
}

telecl_arg telecl_bytes(const void *data, size_t size)
{
    return (telecl_arg){.kind = BYTES, .number.natural = data ? size : 0, .pointer = data};
}

telecl_arg telecl_mem(const telecl_buffer *buffer)
{
    return (telecl_arg){.kind = MEMORY, .pointer = buffer};
}

telecl_arg telecl_null(void)
{
    return (telecl_arg){.kind = NOTHING};
}

telecl_arg telecl_local(size_t size)
{
    return (telecl_arg){.kind = LOCAL, .number.natural = size};
}

telecl_arg telecl_named(const char *name, telecl_arg arg)
{
    arg.name = name;
    return arg;
}

/* One argument being converted for its parameter. */
struct conversion {
    const telecl_session *session;
    const struct kernel *kernel;
    uint32_t index;
    struct argument argument;
    uint8_t value[BOUND_PATTERN];
    struct failure *failure;
};

/* One number fills every component of a vector. */
static cl_int convert_number(struct conversion *conversion, const telecl_arg *arg)
{
    const struct parameter_info *parameter = &conversion->kernel->parameters[conversion->index];
    enum scalar scalar = element_scalar(parameter->element);
    struct number number = {arg->kind == SIGNED ? NUMBER_SIGNED
                            : arg->kind == REAL ? NUMBER_REAL
                                                : NUMBER_UNSIGNED,
                            .as_unsigned = arg->number.natural};
    size_t size = element_size(parameter->element);

    conversion->argument.value = (struct slice){conversion->value, size};
    if (parameter->kind != PARAMETER_VALUE && parameter->kind != PARAMETER_UNKNOWN)
        return CL_SUCCESS;
    if (!parameter->element)
        return kernel_fail(conversion->kernel, conversion->index, conversion->failure, CL_INVALID_ARG_VALUE,
                           "takes telecl_bytes(), not a number");
    for (size_t at = 0; at < size; at += scalar_size(scalar))
        if (!scalar_store(scalar, number, conversion->value + at))
            return kernel_fail(conversion->kernel, conversion->index, conversion->failure, CL_INVALID_ARG_VALUE,
                               "%.20Lg does not fit",
                               arg->kind == REAL     ? number.as_real
                               : arg->kind == SIGNED ? (long double)number.as_signed
                                                     : (long double)number.as_unsigned);
    return CL_SUCCESS;
}

static cl_int convert_buffer(struct conversion *conversion, const telecl_buffer *buffer)
{
    if (buffer->handle.session != conversion->session)
        return kernel_fail(conversion->kernel, conversion->index, conversion->failure, CL_INVALID_MEM_OBJECT,
                           "the buffer is of another session");
    conversion->argument = (struct argument){ARGUMENT_MEMORY, buffer->handle.id};
    if (kernel_check_argument(conversion->kernel, conversion->index, &conversion->argument, conversion->failure))
        return conversion->failure->status;
    return kernel_check_element(conversion->kernel, conversion->index, buffer->state.element, conversion->failure);
}

static cl_int convert(struct conversion *conversion, const telecl_arg *arg)
{
    conversion->argument = (struct argument){ARGUMENT_VALUE};
    switch (arg ? arg->kind : UNSET) {
    case SIGNED:
    case UNSIGNED:
    case REAL:
        if (convert_number(conversion, arg))
            return conversion->failure->status;
        break;
    case MEMORY:
        return convert_buffer(conversion, arg->pointer);
    case BYTES:
        conversion->argument.value = (struct slice){arg->pointer, arg->number.natural};
        break;
    case NOTHING:
        conversion->argument.kind = ARGUMENT_NULL;
        break;
    case LOCAL:
        conversion->argument = (struct argument){ARGUMENT_LOCAL, arg->number.natural};
        break;
    default:
        return kernel_fail(conversion->kernel, conversion->index, conversion->failure, CL_INVALID_KERNEL_ARGS,
                           "no argument is given");
    }
    return kernel_check_argument(conversion->kernel, conversion->index, &conversion->argument, conversion->failure);
}

static const telecl_arg *arg_for(const struct kernel *kernel, uint32_t index, const telecl_arg *args)
{
    if (!args[index].name)
        return &args[index];
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        if (args[i].name && strcmp(args[i].name, kernel->parameters[index].name) == 0)
            return &args[i];
    return NULL;
}

static cl_int encode_arguments(struct conversion *conversion, const telecl_arg *args, size_t count, struct bytes *list)
{
    const struct kernel *kernel = conversion->kernel;
    cl_int status = kernel_check_count(kernel, count, conversion->failure);

    for (size_t i = 0; !status && i < count; i++)
        if (args[i].name)
            status = kernel_find_parameter(kernel, args[i].name, &conversion->index, conversion->failure);
    for (conversion->index = 0; !status && conversion->index < count; conversion->index++)
        if (!(status = convert(conversion, arg_for(kernel, conversion->index, args))))
            codec_encode(list, argument_shape(), &conversion->argument);
    return !status && list->failed ? fail_for_memory(conversion->failure) : status;
}

static struct grid grid_of(const telecl_grid *given, const struct kernel *kernel)
{
    struct grid grid = {.dimensions = 1};

    for (uint32_t i = 0; i < 3; i++) {
        if (given->global[i] || given->offset[i] || given->local[i] > 1)
            grid.dimensions = i + 1;
        grid.global[i] = given->global[i];
        grid.local[i] = given->local[i];
        grid.offset[i] = given->offset[i];
    }
    kernel_complete_grid(kernel, &grid);
    return grid;
}

int telecl_launch(telecl_program *program, const char *kernel, const telecl_grid *grid, const telecl_arg *args,
                  size_t arg_count, const telecl_order *order)
{
    struct kernel_launch launch = {.strict = true};
    struct bytes list = {0};
    struct failure failure;

    order_clear_event(order);
    if (!program)
        return error_for_null("program");
    if (!grid || (arg_count && !args))
        return error_format(CL_INVALID_VALUE, "%s: it is NULL", grid ? "args" : "grid");
    for (size_t i = 0; i < arg_count; i++)
        if (args[i].kind == MEMORY && !args[i].pointer)
            return error_for_null("buffer");
    if (signature_find(&program->signature, kernel, &launch.kernel, &failure))
        return error_set(&failure);

    struct conversion conversion = {program->handle.session, &program->signature.kernels[launch.kernel],
                                    .failure = &failure};
    launch.program = program->handle.id;
    launch.grid = grid_of(grid, conversion.kernel);
    cl_int status = encode_arguments(&conversion, args, arg_count, &list);
    launch.arguments = slice_of(&list);
    int code = status || kernel_check_grid(conversion.kernel, &launch.grid, launch.arguments, &failure)
                   ? error_set(&failure)
                   : order_submit(program->handle.session, (struct submission){OP_kernel_launch, &launch},
                                  (struct region){0}, order);
    bytes_free(&list);
    return code;
}
