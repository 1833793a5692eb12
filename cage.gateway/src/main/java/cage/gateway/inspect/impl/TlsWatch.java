package cage.gateway.inspect.impl;

import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.Arrays;

/**
 * Holds back each ClientHello until its name is judged. A client has no other handshake message to send before the
 * ServerHello, so until then every one must be a hello: that covers the second, whether or not the client has waited
 * for the HelloRetryRequest. After the ServerHello nothing is read.
 */
final class TlsWatch implements Watch {
    static final int HANDSHAKE = 22;

    /** With the records' headers. A hello with two post-quantum shares and a ticket is under half of this. */
    static final int MAX_HELLO = 16 * 1024;

    private static final int CHANGE_CIPHER_SPEC = 20;
    private static final int APPLICATION_DATA = 23;
    private static final int CLIENT_HELLO = 1;
    private static final int SERVER_HELLO = 2;
    private static final int MESSAGE_HEADER = 4;
    private static final int RANDOM_START = MESSAGE_HEADER + 2;

    /** The random of a ServerHello that is a HelloRetryRequest (RFC 8446, 4.1.3). */
    private static final byte[] RETRY =
            ByteBufUtil.decodeHexDump("cf21ad74e59a6111be1d8c021e65b891c2a211167abb8c5e079e09e2c8a8339c");

    private final Destination destination;
    private final Outlet outlet;

    private final RecordScanner records = new RecordScanner();
    private final HeldBytes hello = new HeldBytes(MAX_HELLO, "the TLS hello is over " + MAX_HELLO + " bytes");
    private int helloHeader;
    private int helloRead;
    private boolean greeted;

    private final Answer answer = new Answer();

    TlsWatch(Destination destination, Outlet outlet) {
        this.destination = destination;
        this.outlet = outlet;
    }

    @Override
    public void fromSandbox(ByteBuf bytes) throws IOException {
        int unsent = bytes.readerIndex();
        while (bytes.isReadable() && !(answer.accepted && hello.isEmpty())) {
            int start = bytes.readerIndex();
            ByteBuf content = records.step(bytes);
            if (records.type() == HANDSHAKE) {
                if (start > unsent) {
                    outlet.write(bytes.slice(unsent, start - unsent));
                }
                unsent = bytes.readerIndex();
                hello.add(bytes.slice(start, unsent - start));
                if (completesHello(content)) {
                    judge(hello.remove());
                }
            } else if (!greeted
                    || !hello.isEmpty()
                    || records.type() < CHANGE_CIPHER_SPEC
                    || records.type() > APPLICATION_DATA) {
                throw new DeniedException("a TLS record of type " + records.type() + " came in place of a hello");
            }
        }
        outlet.write(bytes.readerIndex(unsent));
    }

    private boolean completesHello(ByteBuf content) throws DeniedException {
        for (; helloRead < MESSAGE_HEADER && content.isReadable(); helloRead++) {
            helloHeader = helloHeader << 8 | content.readUnsignedByte();
        }
        helloRead += content.readableBytes();
        if (records.endedEmpty()) {
            throw ClientHello.malformed();
        }
        if (helloRead < MESSAGE_HEADER) {
            return false;
        }
        if (helloHeader >>> 24 != CLIENT_HELLO) {
            throw ClientHello.malformed();
        }
        int left = MESSAGE_HEADER + (helloHeader & 0xffffff) - helloRead;
        if (left < 0 || (left == 0 && !records.betweenRecords())) {
            throw ClientHello.malformed();
        }
        return left == 0;
    }

    private void judge(ByteBuf sent) throws IOException {
        ByteBuf message = Unpooled.wrappedBuffer(new byte[helloRead]).clear();
        RecordScanner again = new RecordScanner();
        while (sent.isReadable()) {
            message.writeBytes(again.step(sent));
        }
        String name = ClientHello.serverName(message.skipBytes(MESSAGE_HEADER));
        if (name != null) {
            destination.requireName("the TLS server name", name);
        } else if (!destination.hostService()) {
            throw new DeniedException("the TLS hello has no server name");
        }
        helloRead = 0;
        greeted = true;
        outlet.write(sent.readerIndex(0));
    }

    @Override
    public void fromServer(ByteBuf bytes) {
        while (greeted && !answer.accepted && bytes.isReadable()) {
            answer.step(bytes);
        }
    }

    @Override
    public void sandboxEnded() throws IOException {
        if (!hello.isEmpty()) {
            throw new DeniedException("the TLS hello is cut short");
        }
        outlet.end();
    }

    @Override
    public void serverEnded() {}

    /** Looks among the server's messages for a ServerHello that asks for no other ClientHello. */
    private static final class Answer {
        private final RecordScanner records = new RecordScanner();
        private final byte[] start = new byte[RANDOM_START + RETRY.length];
        private int read;
        private int length;
        private boolean accepted;

        void step(ByteBuf bytes) {
            ByteBuf content = records.step(bytes);
            while (records.type() == HANDSHAKE && !accepted && content.isReadable()) {
                byte b = content.readByte();
                if (read < start.length) {
                    start[read] = b;
                }
                read++;
                if (read <= MESSAGE_HEADER) {
                    length = (length << 8 | (b & 0xff)) & 0xffffff;
                }
                accepted = read == start.length
                        && start[0] == SERVER_HELLO
                        && !Arrays.equals(start, RANDOM_START, start.length, RETRY, 0, RETRY.length);
                if (read == MESSAGE_HEADER + length) {
                    read = 0;
                }
            }
        }
    }
}
