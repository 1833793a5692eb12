package cage.backend.jnr.ffi.impl;

import java.nio.ByteBuffer;
import jnr.ffi.annotations.In;
import jnr.ffi.annotations.Out;

/** Functions of the C library, as their manual pages describe them. A path is bytes that end in a NUL. */
public interface LibC {
    long syscall(long number, long a, long b, long c, long d);

    int open(@In byte[] path, int flags, int mode);

    int close(int fd);

    long read(int fd, @Out ByteBuffer bytes, long length);

    long write(int fd, @In ByteBuffer bytes, long length);

    int fcntl(int fd, int command, int argument);

    int pipe2(@Out int[] ends, int flags);

    int memfd_create(String name, int flags);

    int eventfd(int initial, int flags);

    int timerfd_create(int clock, int flags);

    int timerfd_settime(int timer, int flags, @In long[] setting, long former);

    int ioctl(int fd, long request, int[] number);

    int prctl(int option, int[] number, long a, long b, long c);

    int socket(int domain, int type, int protocol);

    int socketpair(int domain, int type, int protocol, @Out int[] ends);

    int connect(int socket, @In byte[] address, int length);

    int getsockopt(int socket, int level, int name, int[] value, int[] length);

    long send(int socket, @In byte[] bytes, long length, int flags);

    long recv(int socket, @Out ByteBuffer bytes, long length, int flags);

    long sendmsg(int socket, @In ByteBuffer message, int flags);

    int shutdown(int socket, int how);

    int poll(int[] fds, long count, int millis);

    int epoll_create1(int flags);

    int epoll_ctl(int epoll, int operation, int fd, @In int[] event);

    int epoll_wait(int epoll, @Out int[] events, int most, int millis);

    int waitid(int type, int id, @Out byte[] info, int options);
}
