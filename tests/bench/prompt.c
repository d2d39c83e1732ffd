/* Preloaded into PoCL-Remote, so that it is timed at its best. Some of its sockets lack TCP_NODELAY, and a small write
 * then waits 44 ms for an acknowledgement. Accepted sockets inherit the option from their listener. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/syscall.h>
#include <unistd.h>

static int prompt(int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

int listen(int fd, int backlog)
{
    return (int)syscall(SYS_listen, prompt(fd), backlog);
}

int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    return (int)syscall(SYS_connect, prompt(fd), address, size);
}
