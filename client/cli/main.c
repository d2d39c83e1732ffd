/* telecl: the command line. This file reads it, and prints its reference. */
#include "client/cli/command.h"
#include "client/cli/report.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* clang-format off */
static const struct command {
    const char *name, *operands;
    command_handler *handler;
    size_t fewest, most;
    const char *summary, *more;
} commands[] = {
    {"login", "[CONNECTION-STRING]", command_login, 0, 1, "check a server, and remember it",
     "Without an operand it reads the string from standard input, which keeps the token out of the shell's history.\n"
     "TELECL_URL, where it is set, goes before the remembered server.\n"
     "\nExamples:\n  telecl login 'https://TOKEN@gpu.example:7841#pin=PIN'\n  telecl login < connection\n"},
    {"logout", "", command_logout, 0, 0, "forget the server", ""},
    {"devices", "", command_devices, 0, 0, "list the server's devices", "Examples:\n  telecl devices --json\n"},
    {"run", "FILE --global SIZES [NAME=VALUE]...", command_run, 1, INT_MAX, "run a kernel, and print or save its results",
     "Values:\n"
     "  2, or 1,2,3,4      a scalar, a vector, or a buffer's elements\n"
     "  @FILE              NumPy .npy, a text file of numbers, or raw bytes; @- is standard input\n"
     "  @text:FILE         text, whatever the file looks like\n"
     "  @raw:FILE          raw bytes, whatever the file looks like\n"
     "  zeros:LENGTH       a buffer of zeros\n"
     "  local:BYTES        local memory\n"
     "  null               a null pointer\n"
     "\nExamples:\n"
     "  telecl run saxpy.cl --global 4 a=2 x=1,2,3,4 y=10,20,30,40 --out y\n"
     "  telecl run blur.cl --global 640,480 -D RADIUS=3 in=@photo.npy out=zeros:307200 --out out=blurred.npy\n"},
    {"exec", "-- PROGRAM [ARGUMENT]...", command_exec, 1, INT_MAX, "run an OpenCL program on the server's devices",
     "The program sees no local device, and its exit status is passed on.\n"
     "\nExamples:\n  telecl exec -- clinfo -l\n  telecl exec -- python3 train.py\n"},
    {"sessions", "", command_sessions, 0, 0, "list the sessions", "The admin sees everyone's.\n"},
    {"kill", "SESSION...", command_kill, 1, INT_MAX, "end sessions, and whatever they run", ""},
    {"cache", "[list | clear]", command_cache, 0, 1, "show or clear the kernel cache (admin)", ""},
    {"token", "[list | create NAME | revoke NAME]", command_token, 0, 2, "manage named tokens (admin)",
     "Creating a token prints its connection string, which cannot be shown again. Revoking it ends its sessions.\n"
     "\nExamples:\n  telecl token create lab --memory 8G --sessions 4\n  telecl token revoke lab\n"},
    {"doctor", "", command_doctor, 0, 0, "check the way to the server, and say what to mend", ""},
};

#define AT(member) offsetof(struct invocation, member)
static const struct flag {
    const char *name, *placeholder;
    size_t offset;
    const char *commands, *help; /* no commands means all */
    char letter;
    bool repeats;
} flags[] = {
    {"global", "SIZES", AT(global), "run", "work-items in 1 to 3 dimensions, such as 640,480"},
    {"local", "SIZES", AT(local), "run", "the work-group's size (default: the driver's choice)"},
    {"offset", "SIZES", AT(offset), "run", "the first global id"},
    {"out", "NAME[=FILE]", AT(outputs), "run", "print a buffer, or save it: .npy, text for .txt, .csv or .tsv, else raw", 'o', true},
    {"kernel", "NAME", AT(kernel), "run", "which kernel, if the file has several", 'k'},
    {"define", "NAME[=VALUE]", AT(defines), "run", "define a macro", 'D', true},
    {"include", "FOLDER", AT(folders), "run", "look for headers here too", 'I', true},
    {"options", "TEXT", AT(build_options), "run", "further build options"},
    {"device", "DEVICE", AT(options.device), "run doctor", "an id, or gpu, cpu or accelerator (default: the first)"},
    {"memory", "SIZE", AT(memory), "token", "buffers and images of each session, such as 8G"},
    {"sessions", "COUNT", AT(sessions), "token", "sessions at once"},
    {"kernel-timeout", "SECONDS", AT(kernel_timeout), "token", "longest run of one kernel"},
    {"devices", "IDS", AT(devices), "token", "the devices that it may use, such as 0,1"},
    {"server", "URL", AT(options.url), NULL, "a URL or connection string, in place of the usual one"},
    {"timeout", "SECONDS", AT(timeout), NULL, "give up any wait after this long"},
    {"json", NULL, AT(json), NULL, "print JSON"},
};
/* clang-format on */

static bool takes(const struct command *command, const struct flag *flag)
{
    return !flag->commands || (command && strstr(flag->commands, command->name));
}

static void print_flags(const struct command *command)
{
    puts("\nOptions:");
    for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (!takes(command, flag))
            continue;
        char *usage = text_of("%.*s--%s %s", flag->letter ? 4 : 0, (char[]){'-', flag->letter, ',', ' '}, flag->name,
                              flag->placeholder ? flag->placeholder : "");
        printf("  %-25s  %s\n", usage, flag->help);
        free(usage);
    }
}

static int print_help(const struct command *command)
{
    if (command) {
        printf("usage: telecl %s [OPTION]... %s\n%c%s.\n", command->name, command->operands,
               command->summary[0] - 'a' + 'A', command->summary + 1);
        print_flags(command);
        printf("%s%s", command->more[0] ? "\n" : "", command->more);
        return OUTCOME_OK;
    }
    puts("usage: telecl COMMAND [OPTION]...\nRuns OpenCL kernels and programs on a remote device.\n\nCommands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-10s %s\n", commands[i].name, commands[i].summary);
    print_flags(NULL);
    puts("\nExamples:\n"
         "  telecl login CONNECTION-STRING\n"
         "  telecl run saxpy.cl --global 4 a=2 x=1,2,3,4 y=10,20,30,40 --out y\n"
         "  telecl run --help\n"
         "\nExit status:\n"
         "  0  done\n"
         "  1  the kernel or the request failed\n"
         "  2  the command line or an input file is wrong\n"
         "  3  the kernel does not build\n"
         "  4  the server cannot be reached or trusted\n"
         "  5  the token is refused, or may not do this\n"
         "  6  the server is busy or stopping; try again");
    return OUTCOME_OK;
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    die(OUTCOME_USAGE, "\"%s\" is no command; see telecl --help", name);
}

static void add_word(struct words *words, char *word)
{
    words->items = allocated(reallocarray(words->items, words->count + 2, sizeof *words->items));
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

static void set_flag(struct invocation *invocation, const struct flag *flag)
{
    void *place = (char *)invocation + flag->offset;

    if (flag->repeats)
        add_word(place, optarg);
    else if (flag->placeholder)
        *(const char **)place = optarg;
    else
        *(bool *)place = true;
}

/* Returns the command. Options may come before its name, and after a program's name they are the program's. */
static const struct command *parse(struct invocation *invocation, int argc, char **argv)
{
    enum { OPERAND = 1, FIRST_FLAG = 256 };
    struct option table[COUNT_OF(flags) + 3] = {[COUNT_OF(flags)] = {"help", no_argument, NULL, 'h'},
                                                {"version", no_argument, NULL, 'V'}};
    const struct command *command = NULL;

    for (size_t i = 0; i < COUNT_OF(flags); i++)
        table[i] = (struct option){flags[i].name, flags[i].placeholder != NULL, NULL,
                                   flags[i].letter ? flags[i].letter : FIRST_FLAG + (int)i};
    for (int found; (found = getopt_long(argc, argv, "-ho:k:D:I:", table, NULL)) != -1;) {
        if (found == 'h' || (found == OPERAND && !command && strcmp(optarg, "help") == 0))
            exit(print_help(command || optind == argc ? command : find_command(argv[optind])));
        if (found == 'V')
            exit(printf("telecl %s\n", telecl_version()) < 0);
        if (found == '?')
            exit(OUTCOME_USAGE);
        if (found == OPERAND && !command)
            command = find_command(optarg);
        else if (found == OPERAND)
            add_word(&invocation->operands, optarg);
        for (size_t i = 0; i < COUNT_OF(flags); i++) {
            if (table[i].val == found && !takes(command, &flags[i]))
                die(OUTCOME_USAGE, "--%s goes only after: %s", flags[i].name, flags[i].commands);
            if (table[i].val == found)
                set_flag(invocation, &flags[i]);
        }
        if (invocation->operands.count && command->handler == command_exec)
            break;
    }
    while (optind < argc)
        add_word(&invocation->operands, argv[optind++]);
    return command;
}

static double read_timeout(const char *text)
{
    double seconds = 0;

    if (text && (telecl_scalar_parse(telecl_type_named("double"), &seconds, text) || !(seconds >= 0)))
        die(OUTCOME_USAGE, "--timeout takes a number of seconds, not \"%s\"", text);
    return seconds;
}

int main(int argc, char **argv)
{
    /* Nobody attaches to these sessions again, so an interrupted kernel stops at once. */
    static struct invocation invocation = {.options.lease = 1e-3};
    static char name[] = "telecl";

    argv[0] = name;
    const struct command *command = parse(&invocation, argc, argv);
    if (!command) {
        print_help(NULL);
        return OUTCOME_USAGE;
    }
    if (invocation.json)
        report_failures_as_json();
    if (invocation.operands.count < command->fewest || invocation.operands.count > command->most)
        die(OUTCOME_USAGE, "usage: telecl %s %s", command->name, command->operands);
    invocation.options.timeout = read_timeout(invocation.timeout);
    login_recall();
    int status = command->handler(&invocation);
    if (fflush(stdout) || ferror(stdout))
        die(OUTCOME_FAILED, "cannot write to standard output: %s", strerror(errno));
    return status;
}
