/* HTTP calls to a server, on a kept-alive connection. Any thread; calls take turns. */
#pragma once

#include "client/remote/address.h"

#include <curl/curl.h>
#include <pthread.h>

struct control {
    struct address address;
    int64_t connect_patience_ns;
    pthread_mutex_t mutex;
    CURL *curl;
    pid_t process; /* that made `curl` */
};

struct http_call {
    const char *method, *path;
    const char *body;    /* JSON, or NULL */
    const char *accept;  /* NULL for JSON */
    int64_t patience_ns; /* for the whole call; 0 is for ever */
};

/* Reads the connection string. It does not connect. */
cl_int control_open(struct control *control, struct slice text, const char *token, int64_t connect_patience_ns,
                    struct failure *failure);
void control_close(struct control *control);

/* Appends the answer's body to `answer`, which is a problem document if the call fails with one. */
cl_int control_call(struct control *control, const struct http_call *call, struct bytes *answer,
                    struct failure *failure);

/* A handle set up for the server, with a URL but no request. */
CURL *control_new_handle(const struct control *control, const char *path);

/* The failure behind libcurl's error, or behind an HTTP status and its body. */
cl_int control_fail_to_reach(const struct control *control, CURLcode error, struct failure *failure);
cl_int control_fail_as_told(const struct control *control, long http_status, struct slice body,
                            struct failure *failure);
