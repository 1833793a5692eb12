package cage.gateway.io.impl;

import io.netty.channel.ChannelException;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The options of the gateway's stream sockets. */
public final class Streams {
    private static final Logger LOG = LoggerFactory.getLogger(Streams.class);
    private static final int SOL_SOCKET = 1;
    private static final int SO_PEERCRED = 17;
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_KEEPIDLE = 4;
    private static final int TCP_NOTSENT_LOWAT = 25;
    private static final int KEEPALIVE_SECONDS = 60;

    private Streams() {}

    /** Returns a socket of the host's network for addresses of that kind. */
    public static Socket forAddress(InetAddress address) throws IOException {
        try {
            return LinuxSocket.newSocketStream(address instanceof Inet6Address);
        } catch (ChannelException e) {
            throw new IOException(Causes.describe(e), e);
        }
    }

    /**
     * Has a close reset the peer, so that what a dying JVM cuts off is never taken for whole. The sockets that a listener
     * accepts inherit this.
     */
    public static void prepare(Socket socket) throws IOException {
        socket.setSoLinger(0);
        socket.setTcpNoDelay(true);
        // The kernel would queue megabytes for each reader that has stopped.
        socket.setIntOpt(IPPROTO_TCP, TCP_NOTSENT_LOWAT, Loop.LARGEST_READ);
    }

    /** A command's own probes end at the gateway, and address translators forget a connection that has none. */
    static void keepAlive(Socket socket) throws IOException {
        socket.setKeepAlive(true);
        socket.setIntOpt(IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    }

    /** Returns the pid that the kernel recorded for a Unix socket's peer, which is the first of its credentials. */
    public static int peerPid(Socket socket) throws IOException {
        return socket.getIntOpt(SOL_SOCKET, SO_PEERCRED);
    }

    /** Has the kernel deliver what is left after a close. */
    public static void endCleanly(Socket socket) throws IOException {
        socket.setSoLinger(-1);
    }

    static void discard(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            LOG.debug("Cannot close a socket", e);
        }
    }
}
