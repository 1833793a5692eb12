package cage.gateway.inspect.impl;

import cage.gateway.inspect.impl.RequestLine.Kind;
import cage.gateway.inspect.impl.ResponseScanner.Asked;
import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** Judges each request of a connection, from the version of the first one on. */
final class RequestScanner extends MessageScanner {
    private static final String HTTP_1_0 = "1.0\r\n";
    private static final String HTTP_1_1 = "1.1\r\n";

    private final Destination destination;
    private final ResponseScanner responses;
    private Request request;
    private boolean unwanted;
    private boolean upgrading;

    /** Goes on from a line that has been read as far as {@code HTTP/}. */
    RequestScanner(Destination destination, ResponseScanner responses, RequestLine first) throws DeniedException {
        this.destination = destination;
        this.responses = responses;
        request = new Request(first);
        judgeLine();
    }

    /** Whether the last step ended a field that the server must not get. Asking clears it. */
    boolean takeUnwanted() {
        boolean was = unwanted;
        unwanted = false;
        return was;
    }

    /** Whether the last step ended a request for another protocol. Asking clears it. */
    boolean takeUpgrading() {
        boolean was = upgrading;
        upgrading = false;
        return was;
    }

    /** Whether a head has begun and not ended. Some servers take the end of the stream for the end of a head. */
    boolean inHead() {
        return request.line.begun() && !request.headEnded;
    }

    @Override
    boolean firstLine(int b) throws DeniedException {
        if (request.version == null) {
            Kind kind = request.line.take(b);
            if (kind == Kind.OTHER) {
                throw malformed("what follows a request is not a request");
            }
            if (kind == Kind.REQUEST) {
                judgeLine();
            }
            return false;
        }
        // A shell's printf often ends lines with LF alone.
        request.bareLineFeeds = b == '\n' && !request.version.endsWith("\r");
        String version = request.version + (request.bareLineFeeds ? "\r\n" : Character.toString(b));
        if (!HTTP_1_1.startsWith(version) && !HTTP_1_0.startsWith(version)) {
            throw malformed("its first line does not end with HTTP/1.1 or HTTP/1.0 and CR LF");
        }
        request.version = version;
        return b == '\n';
    }

    private void judgeLine() throws DeniedException {
        RequestLine line = request.line;
        if (line.hasMethod("PRI")) {
            throw new DeniedException("HTTP/2 without TLS passes only to a host service");
        }
        if (line.hasMethod("CONNECT")) {
            throw new DeniedException("HTTP CONNECT would open a tunnel");
        }
        if (!line.regular()) {
            throw malformed("its first line is not a method, a target and a version");
        }
        line.requireTarget(destination);
        request.version = "";
    }

    @Override
    void field(Field name, String value) throws DeniedException {
        switch (name) {
            case HOST -> {
                if (request.hasHost) {
                    throw new DeniedException("the HTTP request has two Host headers");
                }
                destination.requireAuthority("the Host header", value);
                request.hasHost = true;
            }
            case CONNECTION -> {
                // A proxy in front of the server would drop the fields that are listed.
                for (String option : value.split(",", -1)) {
                    Field listed = Field.named(option.trim());
                    if (listed == Field.HOST || listed == Field.CONTENT_LENGTH || listed == Field.TRANSFER_ENCODING) {
                        throw malformed("Connection lists " + option.trim());
                    }
                }
            }
            case UPGRADE -> {
                // A server may ignore an offer, so a client does without. HTTP/2 and TLS would name hosts anew.
                unwanted = !destination.hostService() && !value.equalsIgnoreCase("websocket");
                request.upgrade |= !unwanted;
            }
            case EXPECT -> request.expects = true;
            default -> {}
        }
    }

    @Override
    boolean headEnded(boolean hasLength, boolean isChunked) throws DeniedException {
        boolean old = HTTP_1_0.equals(request.version);
        if (old && isChunked) {
            throw malformed("HTTP/1.0 has no chunks");
        }
        if (request.bareLineFeeds && (hasLength || isChunked)) {
            throw malformed("it has a body, and a line that does not end with CR LF");
        }
        if (!request.hasHost && !old && !destination.hostService()) {
            throw new DeniedException("the HTTP request has no Host header");
        }
        RequestLine line = request.line;
        boolean head = line.hasMethod("HEAD");
        if (request.expects || !(line.hasMethod("POST") || line.hasMethod("PUT") || line.hasMethod("PATCH"))) {
            request.bodyLine = new RequestLine();
        }
        request.headEnded = true;
        request.upgrade &= !head;
        responses.expect(head ? Asked.HEAD : request.upgrade ? Asked.UPGRADE : Asked.ORDINARY);
        return true;
    }

    /** A server that has declined a body, or that expects none, may read it as the next request. */
    @Override
    void body(ByteBuf bytes, int count) throws DeniedException {
        for (int i = 0; i < count && request.bodyLine != null; i++) {
            int b = bytes.getUnsignedByte(bytes.readerIndex() + i);
            Kind kind = request.bodyLine.take(b);
            if (kind == Kind.REQUEST) {
                throw new DeniedException("the HTTP request's body could be read as another request");
            }
            if (kind == Kind.OTHER || (b != '\r' && b != '\n' && ++request.bodyRead > PlainScanner.MAX_HEAD)) {
                request.bodyLine = null;
            }
        }
    }

    @Override
    void messageEnded() {
        upgrading = request.upgrade;
        request = new Request(new RequestLine());
    }

    @Override
    boolean allowsBareLineFeed() {
        return request.bareLineFeeds;
    }

    /** What is known of the request that is being read. */
    private static final class Request {
        private final RequestLine line;
        private @Nullable String version;
        private boolean bareLineFeeds;
        private boolean hasHost;
        private boolean upgrade;
        private boolean expects;
        private boolean headEnded;
        private @Nullable RequestLine bodyLine;
        private int bodyRead;

        Request(RequestLine line) {
            this.line = line;
        }
    }
}
