/* The remembered server: one line, a connection string, in the user's configuration folder. */
#include "client/cli/command.h"
#include "client/cli/replace.h"
#include "client/cli/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && value[0] ? value : NULL;
}

/* For free(), or NULL if the user has no home. */
static char *login_path(void)
{
    if (variable("XDG_CONFIG_HOME"))
        return text_of("%s/telecl/server", variable("XDG_CONFIG_HOME"));
    return variable("HOME") ? text_of("%s/.config/telecl/server", variable("HOME")) : NULL;
}

/* The first line that is not blank, for free(), or NULL. */
static char *read_line(FILE *stream)
{
    char *line = NULL;

    for (size_t size = 0; getline(&line, &size, stream) > 0;) {
        line[strcspn(line, "\r\n")] = '\0';
        if (line[0])
            return line;
    }
    free(line);
    return NULL;
}

static bool is_overridden;

void login_recall(void)
{
    char *path = login_path();

    is_overridden = variable("TELECL_URL");
    FILE *file = path && !is_overridden ? fopen(path, "re") : NULL;
    char *line = file ? read_line(file) : NULL;

    if (line)
        setenv("TELECL_URL", line, true);
    if (file)
        fclose(file);
    free(line);
    free(path);
}

static void remember(const char *connection)
{
    char *path = login_path();

    if (!path)
        die(OUTCOME_USAGE, "HOME is not set, so there is nowhere to remember the server");
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    chmod(path, S_IRUSR | S_IWUSR);
    struct replacement file = replacement_open(path, S_IRUSR | S_IWUSR);
    fprintf(file.stream, "%s\n", connection);
    replacement_commit(&file);
    free(path);
}

static char *ask_for_connection(void)
{
    if (isatty(STDIN_FILENO))
        fputs("Connection string: ", stderr);
    return read_line(stdin);
}

int command_login(const struct invocation *invocation)
{
    const char *given = invocation->operands.count ? invocation->operands.items[0] : invocation->options.url;
    char *connection = given ? text_of("%s", given + strspn(given, " \r\n")) : ask_for_connection();
    telecl_options options = {.url = connection, .timeout = invocation->options.timeout};
    size_t count;

    if (!connection || !connection[0])
        die(OUTCOME_USAGE, "no connection string is given; the server's admin has one from \"telecl token create\"");
    telecl_device *devices = telecl_devices(&options, &count);
    if (!devices)
        die_of_library();
    remember(connection);
    char *url = allocated(telecl_server_url(&options));
    json_t *answer = json_pack("{ss sI}", "url", url, "devices", (json_int_t)count);
    if (invocation->json)
        print_json(answer);
    else
        printf("Logged in to %s, which offers %zu device%s.\n", url, count, count == 1 ? "" : "s");
    if (variable("TELECL_TOKEN") && !strchr(connection, '@'))
        fputs("telecl: the string holds no token, so TELECL_TOKEN must stay set\n", stderr);
    if (is_overridden)
        fputs("telecl: TELECL_URL is set, and goes before the remembered server\n", stderr);
    json_decref(answer);
    free(url);
    free(devices);
    free(connection);
    return OUTCOME_OK;
}

int command_logout(const struct invocation *invocation)
{
    char *path = login_path();

    if (path && unlink(path) && errno != ENOENT)
        die(OUTCOME_FAILED, "cannot remove %s: %s", path, strerror(errno));
    if (invocation->json)
        puts("{}");
    free(path);
    return OUTCOME_OK;
}
