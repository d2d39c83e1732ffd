/* Each thread's last failure. Any thread. */
#include "client/lib/library.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SAME(name) _Static_assert((int)TELECL_##name == (int)STATUS_##name, "telecl.h must agree with status.def")
SAME(BAD_REQUEST);
SAME(UNAUTHORIZED);
SAME(FORBIDDEN);
SAME(NOT_FOUND);
SAME(TOO_LARGE);
SAME(SESSION_EXPIRED);
SAME(SESSION_ENDED);
SAME(BUILD_TIMEOUT);
SAME(BUSY);
SAME(UNAVAILABLE);
SAME(TIMEOUT);
SAME(DISCONNECTED);
SAME(PROTOCOL);
SAME(UNTRUSTED);

static _Thread_local struct failure last;

/* Holds the message while a build log makes it longer than a failure's detail. */
static pthread_key_t long_message;

static void make_key(void)
{
    pthread_key_create(&long_message, free);
}

static char *swap_long_message(char *message)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_key);
    char *before = pthread_getspecific(long_message);
    pthread_setspecific(long_message, message);
    return before;
}

int error_set(const struct failure *failure)
{
    free(swap_long_message(NULL));
    last = *failure;
    return last.status;
}

void error_append(struct slice text)
{
    char *message;

    if (text.size && asprintf(&message, "%s\n%.*s", last.detail, (int)text.size, (const char *)text.data) >= 0)
        free(swap_long_message(message));
}

int error_format(cl_int status, const char *format, ...)
{
    struct failure failure = {.status = status};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(failure.detail, sizeof failure.detail, format, arguments);
    va_end(arguments);
    return error_set(&failure);
}

int error_of_session(telecl_session *session, struct failure *failure)
{
    remote_explain(&session->remote, failure);
    return error_set(failure);
}

int error_for_memory(void)
{
    return error_format(CL_OUT_OF_HOST_MEMORY, "out of memory");
}

int error_for_null(const char *what)
{
    return last.status ? last.status : error_format(CL_INVALID_VALUE, "%s: it is NULL", what);
}

const char *telecl_error(void)
{
    char *message = swap_long_message(NULL);

    swap_long_message(message);
    if (message)
        return message;
    return last.status ? last.detail : "no error";
}

int telecl_error_code(void)
{
    return last.status;
}

const char *telecl_error_name(int code)
{
    return status_name(code);
}
