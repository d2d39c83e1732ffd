/* Runs one kernel of a file. */
#include "client/cli/argument.h"
#include "client/cli/command.h"
#include "client/cli/replace.h"
#include "client/cli/report.h"
#include "client/cli/transfer.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct job {
    const struct invocation *invocation;
    telecl_session *session;
    telecl_program *program;
    const telecl_kernel *kernel;
    struct argument *arguments;
    telecl_timing timing;
    /* What the kernel prints is kept here, if the answer is JSON. */
    FILE *printer;
    char *printed;
    size_t printed_size;
};

/* Returns how many there are. */
static size_t read_sizes(const char *option, const char *text, size_t least, size_t sizes[3])
{
    size_t count = 0;

    for (const char *at = text; at; count++) {
        char *end;
        errno = 0;
        size_t size = strtoul(at, &end, 10);
        bool has_leading_zero = at[0] == '0' && end - at > 1;
        if (count == 3 || !isdigit((unsigned char)*at) || has_leading_zero || errno || size < least ||
            (*end && !strchr(",x ", *end)))
            die(OUTCOME_USAGE, "--%s takes 1 to 3 whole numbers from %zu, such as 1024 or 640,480, not \"%s\"", option,
                least, text);
        sizes[count] = size;
        at = *end ? end + 1 + strspn(end + 1, " ") : NULL;
    }
    return count;
}

static telecl_grid read_grid(const struct invocation *invocation)
{
    telecl_grid grid = {0};
    size_t dimensions = read_sizes("global", invocation->global, 1, grid.global);

    if (!dimensions)
        die(OUTCOME_USAGE, "--global is needed: the number of work-items, such as 1024 or 640,480");
    if ((invocation->local && read_sizes("local", invocation->local, 1, grid.local) != dimensions) ||
        (invocation->offset && read_sizes("offset", invocation->offset, 0, grid.offset) != dimensions))
        die(OUTCOME_USAGE, "--local and --offset need the %zu dimensions of --global", dimensions);
    return grid;
}

static void build(struct job *job)
{
    const struct invocation *invocation = job->invocation;
    char *options;
    size_t size;
    FILE *stream = allocated(open_memstream(&options, &size));

    for (size_t i = 0; i < invocation->folders.count; i++)
        fprintf(stream, "-I \"%s\" ", invocation->folders.items[i]);
    for (size_t i = 0; i < invocation->defines.count; i++) {
        const char *define = invocation->defines.items[i];
        if (strpbrk(define, " \t\n"))
            die(OUTCOME_USAGE, "-D %s: drivers split options at spaces, so a definition can have none", define);
        fprintf(stream, "-D%s ", define);
    }
    fputs(invocation->build_options ? invocation->build_options : "", stream);
    fclose(stream);
    job->program = telecl_build_file(job->session, invocation->operands.items[0], allocated(options));
    free(options);
    if (!job->program)
        die_of_library();
    const char *log = telecl_program_describe(job->program)->log;
    if (strstr(log, "warning"))
        print_log(log);
}

static const telecl_kernel *choose_kernel(const struct job *job)
{
    const telecl_program_info *info = telecl_program_describe(job->program);
    const char *wanted = job->invocation->kernel, *path = job->invocation->operands.items[0];
    char names[BUFSIZ / 2] = "";

    for (size_t i = 0; i < info->kernel_count; i++) {
        if (wanted ? strcmp(info->kernels[i].name, wanted) == 0 : info->kernel_count == 1)
            return &info->kernels[i];
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "", info->kernels[i].name);
    }
    if (!info->kernel_count)
        die(OUTCOME_USAGE, "%s has no kernel", path);
    die(OUTCOME_USAGE, "--kernel must name one of the kernels of %s: %s", path, names);
}

static const char *file_of(const char *output)
{
    return strchr(output, '=') ? strchr(output, '=') + 1 : NULL;
}

/* Before the launch, so that no result is computed only to be lost. */
static void check_outputs(const struct job *job)
{
    const struct words *outputs = &job->invocation->outputs;

    for (size_t i = 0; i < outputs->count; i++) {
        const struct argument *argument = arguments_find(job->kernel, job->arguments, outputs->items[i]);
        const char *file = file_of(outputs->items[i]);
        if (argument->parameter->kind != TELECL_PARAMETER_BUFFER || strcmp(argument->text, "null") == 0)
            die(OUTCOME_USAGE, "--out %s: it is no buffer", argument->parameter->name);
        if (file && !file[0])
            die(OUTCOME_USAGE, "--out %s needs a file's name after it", outputs->items[i]);
        for (size_t earlier = 0; file && earlier < i; earlier++)
            if (file_of(outputs->items[earlier]) && strcmp(file_of(outputs->items[earlier]), file) == 0)
                die(OUTCOME_USAGE, "--out: %s is named twice", file);
        if (file)
            replacement_check(file);
    }
}

static void launch(struct job *job, const telecl_grid *grid)
{
    size_t count = job->kernel->parameter_count;
    telecl_arg *args = allocated(calloc(count + 1, sizeof *args));
    telecl_event *event;

    for (size_t i = 0; i < count; i++)
        args[i] = argument_prepare(&job->arguments[i], job->session);
    if (telecl_launch(job->program, job->kernel->name, grid, args, count, &(telecl_order){.event = &event}) ||
        telecl_event_timing(event, &job->timing) || telecl_finish(job->session))
        die_of_library();
    free(args);
}

/* A struct's bytes are shown as such. */
static struct array fetch(const struct argument *argument)
{
    struct array array = {argument->array.type ? argument->array.type : telecl_type_named("uchar"),
                          .size = telecl_buffer_describe(argument->buffer)->size, .shape = argument->array.shape};

    array_allocate(&array);
    transfer_down(argument->buffer, argument->parameter->name, array.memory);
    return array;
}

static void print_string(const char *text)
{
    json_t *string = json_of_text(text);

    json_dumpf(string, stdout, JSON_ENCODE_ANY);
    json_decref(string);
}

/* Files come first, so that a failure does not leave half of a JSON answer. */
static void deliver(const struct job *job, bool to_files)
{
    const struct words *outputs = &job->invocation->outputs;
    bool json = job->invocation->json;

    for (size_t i = 0, shown = 0; i < outputs->count; i++) {
        const struct argument *argument = arguments_find(job->kernel, job->arguments, outputs->items[i]);
        if (to_files != (file_of(outputs->items[i]) != NULL))
            continue;
        struct array array = fetch(argument);
        if (to_files) {
            array_save(&array, file_of(outputs->items[i]));
        } else {
            fputs(json && shown++ ? ", " : "", stdout);
            json ? print_string(argument->parameter->name) : print_tame(stdout, argument->parameter->name);
            fputs(json ? ": " : " = ", stdout);
            numbers_write(&array, json ? NOTATION_JSON : NOTATION_LINE, stdout);
        }
        array_free(&array);
    }
}

static void print_answer(struct job *job)
{
    fputs("{\"outputs\": {", stdout);
    deliver(job, false);
    fflush(job->printer);
    fputs("}, \"printf\": ", stdout);
    print_string(job->printed);
    printf(", \"cached\": %s, \"timing\": {\"duration_ns\": %llu}}\n",
           telecl_program_describe(job->program)->cached ? "true" : "false",
           (unsigned long long)(job->timing.ended - job->timing.started));
}

static void keep_printed(void *stream, const char *text, size_t size)
{
    fwrite(text, 1, size, stream);
}

int command_run(const struct invocation *invocation)
{
    struct job job = {invocation};
    telecl_options options = invocation->options;
    telecl_grid grid = read_grid(invocation);

    if (access(invocation->operands.items[0], R_OK))
        die(OUTCOME_USAGE, "%s: %s", invocation->operands.items[0], strerror(errno));
    options.print_context = job.printer = allocated(open_memstream(&job.printed, &job.printed_size));
    options.print = invocation->json ? keep_printed : NULL;
    options.profiling = true;
    if (!(job.session = telecl_open(&options)))
        die_of_library();
    build(&job);
    job.kernel = choose_kernel(&job);
    job.arguments = arguments_match(job.kernel, invocation->operands.items + 1);
    check_outputs(&job);
    launch(&job, &grid);
    deliver(&job, true);
    if (invocation->json)
        print_answer(&job);
    else
        deliver(&job, false);
    if (!invocation->outputs.count && !invocation->json && isatty(STDERR_FILENO))
        fputs("telecl: the kernel ran; --out NAME would print a buffer\n", stderr);
    arguments_free(job.arguments, job.kernel->parameter_count);
    telecl_close(job.session);
    fclose(job.printer);
    free(job.printed);
    return OUTCOME_OK;
}
