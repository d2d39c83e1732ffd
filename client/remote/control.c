/* HTTP calls through libcurl. Any thread. */
#include "client/remote/control.h"

#include "proto/bounds.h"
#include "proto/clock.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_ANSWER = 512 * MIB, FIRST_ERROR_STATUS = 300 };

/* Never undone: the host program may use libcurl too. */
static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

cl_int control_open(struct control *control, struct slice text, const char *token, int64_t connect_patience_ns,
                    struct failure *failure)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_curl);
    *control = (struct control){.connect_patience_ns = connect_patience_ns, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return address_parse(&control->address, text, token, failure);
}

void control_close(struct control *control)
{
    curl_easy_cleanup(control->curl);
    address_free(&control->address);
}

/* A child that kept the socket would keep the session alive. */
static int close_on_exec(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)context, (void)purpose;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

static bool set_url(const struct control *control, CURL *curl, const char *path)
{
    struct bytes url = {0};

    bytes_printf(&url, "%s%s", control->address.url, path);
    bool set = !url.failed && curl_easy_setopt(curl, CURLOPT_URL, bytes_text(&url)) == CURLE_OK;
    bytes_free(&url);
    return set;
}

/* A pinned key is the whole proof, so the certificate's signer and names do not matter. */
static bool set_trust(CURL *curl, const char *pin)
{
    const char *authorities = secure_getenv("TELECL_CA_FILE");

    if (pin)
        return !curl_easy_setopt(curl, CURLOPT_PINNEDPUBLICKEY, pin) &&
               !curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L) &&
               !curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    return !authorities || !authorities[0] || !curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
}

CURL *control_new_handle(const struct control *control, const char *path)
{
    CURL *curl = curl_easy_init();

    if (!curl || !set_url(control, curl, path) || !set_trust(curl, control->address.pin)) {
        curl_easy_cleanup(curl);
        return NULL;
    }
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    /* http_proxy would divert even 127.0.0.1, token and all. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)(control->connect_patience_ns / MILLISECOND_NS));
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, close_on_exec);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "telecl/" PACKAGE_VERSION);
    return curl;
}

cl_int control_fail_to_reach(const struct control *control, CURLcode error, struct failure *failure)
{
    const char *url = control->address.url, *hint = "";
    bool secure = strncmp(url, "https", strlen("https")) == 0;

    if (error == CURLE_PEER_FAILED_VERIFICATION)
        hint = "; use the server's connection string, with its #pin=, or set TELECL_CA_FILE";
    else if (error == CURLE_SSL_CONNECT_ERROR)
        hint = "; if the server does not use TLS, start its URL with http://";
    else if (!secure &&
             (error == CURLE_GOT_NOTHING || error == CURLE_RECV_ERROR || error == CURLE_UNSUPPORTED_PROTOCOL))
        hint = "; if the server uses TLS, start its URL with https://";
    if (error == CURLE_PEER_FAILED_VERIFICATION || error == CURLE_SSL_PINNEDPUBKEYNOTMATCH)
        return fail(failure, STATUS_UNTRUSTED, "cannot trust %s: %s%s", url, curl_easy_strerror(error), hint);
    return fail(failure, error == CURLE_OPERATION_TIMEDOUT ? STATUS_TIMEOUT : STATUS_DISCONNECTED,
                "cannot reach %s: %s%s", url, curl_easy_strerror(error), hint);
}

cl_int control_fail_as_told(const struct control *control, long http_status, struct slice body, struct failure *failure)
{
    json_t *problem = body.size && body.size <= 2 * BOUND_LOG ? json_loadb(body.data, body.size, 0, NULL) : NULL;
    const char *detail = json_string_value(json_object_get(problem, "detail"));
    cl_int status = status_named(json_string_value(json_object_get(problem, "code")));

    if (status == STATUS_UNAUTHORIZED)
        fail(failure, status, control->address.token ? "%s refused the token" : "%s needs a token; set TELECL_TOKEN",
             control->address.url);
    else if (detail)
        fail(failure, status, "%s", detail);
    else
        fail(failure, http_status >= 500 ? STATUS_UNAVAILABLE : STATUS_PROTOCOL,
             "%s answered with HTTP status %ld, and not as telecl does", control->address.url, http_status);
    json_decref(problem);
    return failure->status;
}

static size_t take_answer(char *data, size_t unit, size_t size, void *context)
{
    struct bytes *answer = context;

    bytes_add(answer, data, unit * size);
    return answer->failed || answer->size > LONGEST_ANSWER ? 0 : size;
}

static struct curl_slist *headers_of(const struct control *control, const struct http_call *call)
{
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    struct bytes line = {0};

    bytes_printf(&line, "Accept: %s", call->accept ? call->accept : "application/json");
    headers = curl_slist_append(headers, bytes_text(&line));
    line.size = 0;
    if (control->address.token) {
        bytes_printf(&line, "Authorization: Bearer %s", control->address.token);
        headers = curl_slist_append(headers, bytes_text(&line));
    }
    bytes_free(&line);
    return headers;
}

/* Needs the mutex. */
static CURLcode perform(struct control *control, const struct http_call *call, struct bytes *answer, long *http_status)
{
    /* The child of a fork must not speak on its parent's connection, even to close it. */
    if (!control->curl || control->process != getpid())
        control->curl = control_new_handle(control, "");
    control->process = getpid();
    CURL *curl = control->curl;
    if (!curl || !set_url(control, curl, call->path))
        return CURLE_OUT_OF_MEMORY;
    struct curl_slist *headers = headers_of(control, call);
    if (call->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body);
    else
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, answer);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)((call->patience_ns + MILLISECOND_NS - 1) / MILLISECOND_NS));
    CURLcode error = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, http_status);
    curl_slist_free_all(headers);
    return error;
}

cl_int control_call(struct control *control, const struct http_call *call, struct bytes *answer,
                    struct failure *failure)
{
    long http_status = 0;

    pthread_mutex_lock(&control->mutex);
    CURLcode error = perform(control, call, answer, &http_status);
    pthread_mutex_unlock(&control->mutex);
    if (error)
        return control_fail_to_reach(control, error, failure);
    return http_status >= FIRST_ERROR_STATUS ? control_fail_as_told(control, http_status, slice_of(answer), failure)
                                             : CL_SUCCESS;
}
