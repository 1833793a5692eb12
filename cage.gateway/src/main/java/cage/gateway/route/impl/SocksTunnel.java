package cage.gateway.route.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.gateway.route.impl.ProxyRefusal.Remedy;
import io.netty.util.NetUtil;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.PasswordAuthentication;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A tunnel through a SOCKS 5 proxy (RFC 1928), with a password if it is given one (RFC 1929). */
final class SocksTunnel extends Tunnel {
    private static final int VERSION = 5;
    private static final int NO_AUTHENTICATION = 0;
    private static final int PASSWORD = 2;
    private static final int CONNECT = 1;
    private static final int IPV4 = 1;
    private static final int NAME = 3;
    private static final int IPV6 = 4;
    private static final List<String> FAILURES = List.of(
            "general failure",
            "not allowed by its rules",
            "network unreachable",
            "host unreachable",
            "connection refused",
            "timed out");

    private enum Awaited {
        METHOD,
        LOGIN,
        CONNECTION
    }

    private final String host;
    private final int port;
    private final @Nullable PasswordAuthentication credentials;

    /** A reply's first bytes tell its outcome and its length. */
    private final int[] reply = new int[5];

    private int read;
    private Awaited awaited = Awaited.METHOD;

    SocksTunnel(String host, int port, @Nullable PasswordAuthentication credentials) {
        this.host = host;
        this.port = port;
        this.credentials = credentials;
    }

    private byte method() {
        return (byte) (credentials == null ? NO_AUTHENTICATION : PASSWORD);
    }

    @Override
    void begin() throws IOException {
        send(new byte[] {VERSION, 1, method()});
    }

    @Override
    boolean take(int b) throws IOException {
        if (read < reply.length) {
            reply[read] = b;
        }
        read++;
        if (awaited != Awaited.LOGIN && reply[0] != VERSION) {
            throw notSocks();
        }
        if (read < 2) {
            return false;
        }
        if (awaited == Awaited.CONNECTION) {
            return connected();
        }
        read = 0;
        if (reply[1] != (awaited == Awaited.METHOD ? method() : 0)) {
            throw new ProxyRefusal("it wants authentication", Remedy.PASSWORD, "SOCKS authentication");
        }
        if (awaited == Awaited.METHOD && credentials != null) {
            logIn(credentials);
        } else {
            connect();
        }
        return false;
    }

    private void logIn(PasswordAuthentication user) throws IOException {
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        message.write(1);
        writeText(message, user.getUserName());
        writeText(message, new String(user.getPassword()));
        awaited = Awaited.LOGIN;
        send(message.toByteArray());
    }

    private void connect() throws IOException {
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        message.write(new byte[] {VERSION, CONNECT, 0});
        byte[] address = NetUtil.createByteArrayFromIpAddressString(host);
        if (address == null) {
            message.write(NAME);
            writeText(message, host);
        } else {
            message.write(address.length == 4 ? IPV4 : IPV6);
            message.write(address);
        }
        message.write(port >> 8);
        message.write(port);
        awaited = Awaited.CONNECTION;
        send(message.toByteArray());
    }

    private boolean connected() throws IOException {
        int outcome = reply[1];
        if (outcome != 0) {
            String why = outcome <= FAILURES.size() ? FAILURES.get(outcome - 1) : "error " + outcome;
            throw new ProxyRefusal("it answered: " + why, Remedy.NONE);
        }
        if (read < reply.length) {
            return false;
        }
        int address =
                switch (reply[3]) {
                    case IPV4 -> 4;
                    case IPV6 -> 16;
                    case NAME -> 1 + reply[4];
                    default -> throw notSocks();
                };
        return read == 4 + address + Short.BYTES;
    }

    private static void writeText(ByteArrayOutputStream message, String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length > 0xff) {
            throw new ProxyRefusal("SOCKS takes no name or password of over 255 bytes", Remedy.NONE);
        }
        message.write(bytes.length);
        message.write(bytes);
    }

    private static IOException notSocks() {
        return new IOException("its answer is not SOCKS 5");
    }
}
