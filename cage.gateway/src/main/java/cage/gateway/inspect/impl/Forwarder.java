package cage.gateway.inspect.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.gateway.inspect.impl.RequestLine.Kind;
import cage.gateway.spi.DeniedException;
import cage.gateway.spi.Stage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Gives a plain HTTP request to a proxy that opens no tunnel. The proxy would go wherever it is told, so it gets one
 * request, whose target is written here, and is asked to close after it. That also keeps its password from the server,
 * to which some proxies pass all that follows a first request.
 */
public final class Forwarder extends Stage {
    static final int MAX_HEAD = 16 * 1024;

    private static final Pattern FIRST_LINE = Pattern.compile("([^ ]+) (/[^ ]* HTTP/1\\.[01])");
    private static final Pattern HOP_FIELD =
            Pattern.compile("(?i)(connection|keep-alive|upgrade|proxy-connection|proxy-authorization):");

    /** The proxy would answer one with a copy of the request, and so of its password. */
    private static final List<String> ECHOED = List.of("TRACE", "TRACK");

    private static final Pattern STATUS = Pattern.compile("HTTP/1\\.[01] ([1-9][0-9][0-9])");

    private final String authority;
    private final String fields;
    private final String onlyHttp;
    private final HeldBytes head = new HeldBytes(MAX_HEAD, "the HTTP request's head is over " + MAX_HEAD + " bytes");
    private final Progress progress = new Progress();
    private final StringBuilder answer = new StringBuilder();
    private boolean answered;
    private boolean withheld;

    private Forwarder(String authority, String fields, String onlyHttp) {
        this.authority = authority;
        this.fields = fields;
        this.onlyHttp = onlyHttp;
        answered = fields.isEmpty();
    }

    /**
     * Returns the stage for one connection to a proxy.
     *
     * @param authority the server's host and port
     * @param fields whole lines to add to the request's head, which the sandbox must not see
     * @param onlyHttp the reason for refusing anything else
     */
    public static Stage of(String authority, String fields, String onlyHttp) {
        return new Forwarder(authority, fields, onlyHttp);
    }

    @Override
    public void fromSandbox(ByteBuf bytes) throws IOException {
        if (!progress.headEnded) {
            int start = bytes.readerIndex();
            while (!progress.headEnded && bytes.isReadable()) {
                progress.step(bytes);
            }
            head.add(bytes.slice(start, bytes.readerIndex() - start));
            if (progress.headEnded) {
                String sent = head.remove().toString(ISO_8859_1);
                super.fromSandbox(Unpooled.wrappedBuffer(rewrite(sent).getBytes(ISO_8859_1)));
            }
        }
        int start = bytes.readerIndex();
        while (!progress.ended && bytes.isReadable()) {
            progress.step(bytes);
        }
        if (bytes.readerIndex() > start) {
            super.fromSandbox(bytes.slice(start, bytes.readerIndex() - start));
        }
    }

    private String rewrite(String sent) throws DeniedException {
        List<String> lines = List.of(sent.stripLeading().split("\r\n"));
        Matcher first = FIRST_LINE.matcher(lines.get(0));
        if (!first.matches()) {
            throw new DeniedException(onlyHttp);
        }
        String method = first.group(1);
        if (method.equalsIgnoreCase("CONNECT") || ECHOED.stream().anyMatch(method::equalsIgnoreCase)) {
            throw new DeniedException("a " + method + " request is not given to a proxy");
        }
        StringBuilder request = new StringBuilder(method + " http://" + authority + first.group(2) + "\r\n");
        lines.stream()
                .skip(1)
                .filter(line -> !HOP_FIELD.matcher(line).lookingAt())
                .forEach(line -> request.append(line).append("\r\n"));
        return request + fields + "Connection: close\r\n\r\n";
    }

    /** A proxy's error page may quote the request. So if that has a password, only an error's status passes. */
    @Override
    public void fromServer(ByteBuf bytes) throws IOException {
        while (!answered && bytes.isReadable()) {
            answer.append((char) bytes.readUnsignedByte());
            int length = answer.length();
            if (length > MAX_HEAD) {
                throw new IOException("the head of the proxy's answer is over " + MAX_HEAD + " bytes");
            }
            if (answer.indexOf("\n\r\n", length - 3) >= 0 || answer.indexOf("\n\n", length - 2) >= 0) {
                passAnswer();
            }
        }
        if (!withheld && bytes.isReadable()) {
            super.fromServer(bytes);
        }
    }

    private void passAnswer() throws IOException {
        String text = answer.toString();
        answer.setLength(0);
        answer.trimToSize();
        Matcher line = STATUS.matcher(text);
        int status = line.lookingAt() ? Integer.parseInt(line.group(1)) : 502;
        answered = status >= 200;
        withheld = status >= 400;
        if (withheld) {
            text = "HTTP/1.1 " + status + " Error\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
        }
        super.fromServer(Unpooled.wrappedBuffer(text.getBytes(ISO_8859_1)));
    }

    @Override
    public void sandboxEnded() throws IOException {
        if (!head.isEmpty()) {
            throw new DeniedException(onlyHttp);
        }
        super.sandboxEnded();
    }

    /** Finds the ends of the request's head and body. */
    private final class Progress extends MessageScanner {
        private final RequestLine line = new RequestLine();
        private Kind kind = Kind.UNKNOWN;
        private boolean headEnded;
        private boolean ended;

        @Override
        boolean firstLine(int b) throws DeniedException {
            kind = kind == Kind.UNKNOWN ? line.take(b) : kind;
            if (kind == Kind.OTHER || !line.regular()) {
                throw new DeniedException(onlyHttp);
            }
            return kind == Kind.REQUEST && b == '\n';
        }

        @Override
        boolean headEnded(boolean hasLength, boolean isChunked) {
            headEnded = true;
            return true;
        }

        @Override
        void messageEnded() {
            ended = true;
        }
    }
}
