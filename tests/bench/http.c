/* The JSON API's cases, through libcurl on kept-alive connections. */
#include "proto/bytes.h"
#include "proto/containers.h"
#include "tests/bench/measure.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLIENTS = 8, LAUNCHES_EACH = 500, ID_SIZE = 128 };

#define BUMP "\"source\": \"kernel void bump(global uint *v, uint by) { v[get_global_id(0)] += by; }\""

static struct client {
    CURL *curl;
    struct bytes answer, url;
    char launches[2 * ID_SIZE], launch[3 * ID_SIZE];
    pthread_t thread;
} clients[CLIENTS];

static size_t take(char *data, size_t unit, size_t size, void *answer)
{
    bytes_add(answer, data, unit * size);
    return size;
}

static const char *call(struct client *client, const char *path, const char *body)
{
    client->answer.size = client->url.size = 0;
    bytes_printf(&client->url, "%s%s", getenv("TELECL_URL"), path);
    curl_easy_setopt(client->curl, CURLOPT_URL, bytes_text(&client->url));
    if (body)
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(client->curl, CURLOPT_HTTPGET, 1L);
    MUST(curl_easy_perform(client->curl) == CURLE_OK);
    return bytes_text(&client->answer);
}

static void create(struct client *client, const char *session, const char *kind, const char *body, char id[ID_SIZE])
{
    char path[2 * ID_SIZE];

    snprintf(path, sizeof path, "/v1/sessions%s%s%s", session[0] ? "/" : "", session, kind);
    MUST(sscanf(call(client, path, body), "{\"id\": \"%127[^\"]", id) == 1);
}

static void open_client(struct client *client)
{
    char session[ID_SIZE], buffer[ID_SIZE], program[ID_SIZE];

    client->curl = curl_easy_init();
    curl_easy_setopt(client->curl, CURLOPT_PROXY, "");
    curl_easy_setopt(client->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(client->curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(client->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(client->curl, CURLOPT_XOAUTH2_BEARER, getenv("TELECL_TOKEN"));
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, take);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, &client->answer);
    create(client, "", "", "{\"lease\": 20}", session);
    create(client, session, "/buffers", "{\"size\": 4}", buffer);
    create(client, session, "/programs", "{" BUMP "}", program);
    snprintf(client->launches, sizeof client->launches, "/v1/sessions/%s/launches", session);
    snprintf(client->launch, sizeof client->launch,
             "{\"program\": \"%s\", \"global\": 1, \"args\": [{\"buffer\": \"%s\"}, 1]}", program, buffer);
}

static void healthz(void)
{
    call(clients, "/healthz", NULL);
}

static void launch(void)
{
    call(clients, clients->launches, clients->launch);
}

static void *launch_many(void *argument)
{
    struct client *client = argument;

    for (int i = 0; i < LAUNCHES_EACH; i++)
        call(client, client->launches, client->launch);
    return NULL;
}

static void launch_in_8_sessions(void)
{
    for (size_t i = 0; i < CLIENTS; i++)
        MUST(pthread_create(&clients[i].thread, NULL, launch_many, &clients[i]) == 0);
    for (size_t i = 0; i < CLIENTS; i++)
        pthread_join(clients[i].thread, NULL);
}

static void run(void)
{
    MUST(strstr(call(clients, "/v1/run", "{" BUMP ", \"global\": 2, \"args\": [{\"data\": [1, 2], \"out\": true}, 3]}"),
                "[4, 5]"));
}

static void cache_lookup(void)
{
    MUST(strstr(call(clients, "/v1/cache/lookup", "{" BUMP "}"), "true"));
}

int main(int argc, char **argv)
{
    static const struct bench_case cases[] = {
        {"healthz", healthz},
        {"launch", launch},
        {"launch_in_8_sessions", launch_in_8_sessions, .per = CLIENTS * LAUNCHES_EACH},
        {"run", run},
        {"cache_lookup", cache_lookup},
    };

    (void)argc;
    for (size_t i = 0; i < CLIENTS; i++)
        open_client(&clients[i]);
    measure_cases(cases, COUNT_OF(cases), argv + 1);
    return 0;
}
