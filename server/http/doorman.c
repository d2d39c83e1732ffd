/* Counts connections, and cuts the least deserving. Any thread. */
#include "server/http/doorman.h"

#include "proto/containers.h"

#include <stdlib.h>
#include <sys/socket.h>

struct guest {
    int socket;
    bool is_cut;
    struct guest **list;
    struct guest *prev, *next;
};

/* Needs the mutex. */
static void move(struct guest *guest, struct guest **list)
{
    if (guest->list)
        DL_DELETE(*guest->list, guest);
    guest->list = guest->is_cut ? NULL : list;
    if (guest->list)
        DL_APPEND(*guest->list, guest);
}

/* Needs the mutex. libmicrohttpd tells of a connection's end before it closes the socket. */
static void let_in(struct doorman *doorman, struct guest *guest)
{
    struct guest *oldest = doorman->strangers ? doorman->strangers : doorman->resting;

    if (doorman->count >= doorman->limit && oldest) {
        move(oldest, NULL);
        oldest->is_cut = true;
        doorman->count--;
        shutdown(oldest->socket, SHUT_RDWR);
    }
    doorman->count++;
    move(guest, &doorman->strangers);
}

void doorman_notify(void *context, struct MHD_Connection *connection, void **place,
                    enum MHD_ConnectionNotificationCode code)
{
    struct doorman *doorman = context;
    struct guest *guest = code == MHD_CONNECTION_NOTIFY_STARTED ? calloc(1, sizeof *guest) : *place;

    if (!guest)
        return;
    pthread_mutex_lock(&doorman->mutex);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        guest->socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        let_in(doorman, *place = guest);
    } else {
        move(guest, NULL);
        doorman->count -= !guest->is_cut;
        free(guest);
    }
    pthread_mutex_unlock(&doorman->mutex);
}

void doorman_vouch(struct doorman *doorman, struct MHD_Connection *connection, bool working)
{
    struct guest *guest = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

    pthread_mutex_lock(&doorman->mutex);
    if (guest)
        move(guest, working ? NULL : &doorman->resting);
    pthread_mutex_unlock(&doorman->mutex);
}
