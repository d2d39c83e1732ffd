/* Reads connection strings. Any thread. */
#include "client/remote/address.h"

#include "proto/local.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PIN_LENGTH = 43, LONGEST_TOKEN = 1024 };

struct parts {
    char *scheme, *user, *host, *port, *path, *query, *fragment;
};

bool address_next(struct slice *list, struct slice *text)
{
    for (*text = (struct slice){0}; list->size && !text->size;) {
        const char *start = list->data, *comma = memchr(start, ',', list->size);
        size_t length = comma ? (size_t)(comma - start) : list->size, taken = length + (comma != NULL);

        *text = slice_trim((struct slice){start, length});
        *list = (struct slice){start + taken, list->size - taken};
    }
    return text->size;
}

static char *copy_of(struct slice text)
{
    text = slice_trim(text);
    return text.size ? strndup(text.data, text.size) : NULL;
}

static char *read_local(const struct parts *parts, const char *port, const char *what)
{
    struct bytes path = {0};
    char line[LONGEST_TOKEN];
    bool is_local =
        !strcmp(parts->host, "localhost") || !strcmp(parts->host, "127.0.0.1") || !strcmp(parts->host, "[::1]");
    FILE *file =
        is_local && local_link(&path, (unsigned)strtoul(port, NULL, 10), what) ? fopen(bytes_text(&path), "re") : NULL;
    char *text = file && fgets(line, sizeof line, file) ? copy_of(slice_of_text(line)) : NULL;

    if (file)
        fclose(file);
    bytes_free(&path);
    return text;
}

static cl_int choose_token(struct address *address, const struct parts *parts, const char *port, const char *given,
                           struct failure *failure)
{
    const char *sources[] = {given, parts->user, secure_getenv("TELECL_TOKEN")};

    for (size_t i = 0; !address->token && i < sizeof sources / sizeof *sources; i++)
        address->token = copy_of(slice_of_text(sources[i]));
    if (!address->token)
        address->token = read_local(parts, port, "token");
    for (const char *letter = address->token; letter && *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            return fail(failure, STATUS_BAD_REQUEST, "the token holds a line break or another control character");
    return CL_SUCCESS;
}

static cl_int set_pin(struct address *address, const char *pin, struct failure *failure)
{
    if (asprintf(&address->pin, "sha256//%s=", pin) < 0) {
        address->pin = NULL;
        return fail_for_memory(failure);
    }
    for (char *letter = address->pin; (letter = strpbrk(letter, "-_"));)
        *letter = *letter == '-' ? '+' : '/';
    return CL_SUCCESS;
}

static cl_int choose_pin(struct address *address, const struct parts *parts, const char *port, bool has_scheme,
                         struct failure *failure)
{
    static const char label[] = "pin=";
    bool secure = strcmp(parts->scheme, "https") == 0;

    if (!parts->fragment) {
        char *own = secure || !has_scheme ? read_local(parts, port, "pin") : NULL;
        cl_int status = own ? set_pin(address, own, failure) : CL_SUCCESS;
        free(own);
        return status;
    }
    if (strncmp(parts->fragment, label, strlen(label)) != 0 || strlen(parts->fragment) != strlen(label) + PIN_LENGTH)
        return fail(failure, STATUS_BAD_REQUEST,
                    "a connection string ends in #pin= and %d characters; this one is cut short or changed",
                    PIN_LENGTH);
    if (!secure)
        return fail(failure, STATUS_BAD_REQUEST, "a connection string with a pin must start with https://");
    return set_pin(address, parts->fragment + strlen(label), failure);
}

static cl_int assemble(struct address *address, struct parts *parts, bool has_scheme, const char *token,
                       struct failure *failure)
{
    bool secure = strcmp(parts->scheme, "https") == 0;
    const char *usual_port = secure ? "443" : "80";
    const char *port = parts->port ? parts->port : has_scheme ? usual_port : DEFAULT_PORT;
    struct bytes authority = {0}, url = {0};

    if ((!secure && strcmp(parts->scheme, "http") != 0) || parts->query)
        return fail(failure, STATUS_BAD_REQUEST, "a server's URL starts with http:// or https:// and has no query");
    if (choose_pin(address, parts, port, has_scheme, failure))
        return failure->status;
    for (size_t length = strlen(parts->path); length && parts->path[length - 1] == '/';)
        parts->path[--length] = '\0';
    bytes_printf(&authority, "%s:%s", parts->host, port);
    bytes_printf(&url, "%s://%s%s", address->pin ? "https" : parts->scheme, bytes_text(&authority), parts->path);
    address->authority = copy_of(slice_of(&authority));
    address->url = copy_of(slice_of(&url));
    address->path = strdup(parts->path);
    bytes_free(&authority);
    bytes_free(&url);
    if (!address->authority || !address->url || !address->path)
        return fail_for_memory(failure);
    return choose_token(address, parts, port, token, failure);
}

cl_int address_parse(struct address *address, struct slice text, const char *token, struct failure *failure)
{
    struct parts parts = {0};
    const struct {
        CURLUPart which;
        char **place;
    } wanted[] = {{CURLUPART_SCHEME, &parts.scheme},    {CURLUPART_USER, &parts.user}, {CURLUPART_HOST, &parts.host},
                  {CURLUPART_PORT, &parts.port},        {CURLUPART_PATH, &parts.path}, {CURLUPART_QUERY, &parts.query},
                  {CURLUPART_FRAGMENT, &parts.fragment}};
    bool has_scheme = memmem(text.data, text.size, "://", 3);
    struct bytes full = {0};
    CURLU *url = curl_url();

    *address = (struct address){0};
    if (!has_scheme)
        bytes_add_text(&full, memchr(text.data, '#', text.size) ? "https://" : "http://");
    bytes_add_slice(&full, text);
    CURLUcode error =
        url ? curl_url_set(url, CURLUPART_URL, bytes_text(&full), CURLU_NON_SUPPORT_SCHEME) : CURLUE_OUT_OF_MEMORY;
    for (size_t i = 0; !error && i < sizeof wanted / sizeof *wanted; i++)
        if (curl_url_get(url, wanted[i].which, wanted[i].place,
                         wanted[i].which == CURLUPART_USER ? CURLU_URLDECODE : 0) == CURLUE_URLDECODE)
            error = CURLUE_URLDECODE;
    /* The text is not repeated, as it may hold a token. */
    cl_int status =
        parts.scheme && parts.host && parts.path
            ? assemble(address, &parts, has_scheme, token, failure)
            : fail(failure, STATUS_BAD_REQUEST, "the server's URL is malformed: %s", curl_url_strerror(error));
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        curl_free(*wanted[i].place);
    curl_url_cleanup(url);
    bytes_free(&full);
    if (status)
        address_free(address);
    return status;
}

void address_free(struct address *address)
{
    free(address->url);
    free(address->authority);
    free(address->path);
    free(address->token);
    free(address->pin);
    *address = (struct address){0};
}
