/* The HTTP server: one port, and a thread for each connection. */
#pragma once

#include "server/daemon/daemon.h"
#include "server/http/doorman.h"
#include "server/http/tls.h"
#include "server/http/traffic.h"

struct server {
    struct daemon *daemon;
    int socket;
    unsigned port;
    bool uses_tls;
    char url[320];
    char authority[300]; /* HOST:PORT, as other machines may know it */
    struct tls tls;
    struct doorman doorman;
    struct traffic traffic;
    struct MHD_Daemon *http;
};

/* Takes the port. Connections wait there until server_start. */
cl_int server_listen(struct server *server, struct daemon *daemon, struct failure *failure);
cl_int server_start(struct server *server, struct failure *failure);

/* Waits for every connection's thread. The sessions must have been ended. */
void server_stop(struct server *server);
