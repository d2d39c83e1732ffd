/* SCM_RIGHTS. Any thread. */
#include "proto/descriptors.h"

#include <string.h>
#include <sys/socket.h>

struct envelope {
    char byte;
    struct iovec part;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

/* The length leaves no room for a second descriptor. */
static struct cmsghdr *envelope_open(struct envelope *envelope)
{
    *envelope = (struct envelope){.part = {&envelope->byte, 1},
                                  .message = {.msg_iov = &envelope->part,
                                              .msg_iovlen = 1,
                                              .msg_control = envelope->control,
                                              .msg_controllen = CMSG_LEN(sizeof(int))}};
    return (struct cmsghdr *)(void *)envelope->control;
}

bool descriptor_send(int channel, int fd)
{
    struct envelope envelope;
    struct cmsghdr *header = envelope_open(&envelope);

    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    return sendmsg(channel, &envelope.message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

int descriptor_receive(int channel)
{
    struct envelope envelope;
    struct cmsghdr *header = envelope_open(&envelope);
    int fd = -1;

    if (recvmsg(channel, &envelope.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) == 1 && header->cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return fd;
}
