package cage.gateway.http.impl;

import cage.gateway.spi.DeniedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Holds each request to its host, asks for a response that can be searched, and puts the values in. */
final class RequestFilter extends MessageFilter {
    private static final Pattern REQUEST_LINE = Pattern.compile("(" + TOKEN + ") ([^ \t]+) HTTP/1\\.([01])");
    private static final Pattern ABSOLUTE_TARGET = Pattern.compile("(?is)https://([^/?]*)(?:[/?].*)?");

    /** The first two echo the request, and the third leads elsewhere. */
    private static final Set<String> REFUSED_METHODS = Set.of("TRACE", "TRACK", "CONNECT");

    /** Each asks for a response that is cut up or encoded. Clients cope without them, once {@link #checkRange} has passed. */
    private static final String[] DROPPED = {
        "Range", "If-Range", "Request-Range", "TE", "Accept-Charset", "A-IM", "Sec-WebSocket-Extensions"
    };

    private final List<Credential> credentials;
    private final Exchanges exchanges;
    private final Sink server;
    private final String host;
    private final int port;

    /** Takes the credentials for one host and port. */
    RequestFilter(List<Credential> credentials, Exchanges exchanges, Sink server) {
        super("request", server);
        this.credentials = credentials;
        this.exchanges = exchanges;
        this.server = server;
        host = credentials.get(0).secret().host();
        port = credentials.get(0).secret().port();
    }

    @Override
    boolean divert(ByteBuffer bytes) throws IOException {
        if (exchanges.awaitsUpgrade()) {
            // The server might read a further request, with the value in it, as frames.
            throw new DeniedException("data came before the server had accepted the WebSocket");
        }
        if (exchanges.isUpgraded()) {
            server.write(bytes);
        }
        return exchanges.isUpgraded();
    }

    @Override
    long head(String startLine, HeaderList headers) throws IOException {
        Matcher request = REQUEST_LINE.matcher(startLine);
        if (!request.matches()) {
            throw new DeniedException("the host has a secret, so it takes only HTTP/1.1");
        }
        String method = request.group(1).toUpperCase(Locale.ROOT);
        if (REFUSED_METHODS.contains(method) || (method.equals("HEAD") && !method.equals(request.group(1)))) {
            throw new DeniedException("the host has a secret, so it takes no " + request.group(1) + " request");
        }
        checkDestination(request.group(2), headers.all("Host"));
        checkRange(headers);
        if (headers.has("Transfer-Encoding")
                && (headers.has("Content-Length") || request.group(3).equals("0"))) {
            throw malformed("a length that can be read in two ways");
        }
        long length = lengthOf(headers, 0);
        boolean webSocket = length == 0
                && method.equals("GET")
                && headers.members("Upgrade").equals(List.of("websocket"))
                && headers.members("Connection").contains("upgrade");
        exchanges.add(
                webSocket
                        ? Exchanges.Kind.WEB_SOCKET
                        : method.equals("HEAD") ? Exchanges.Kind.HEAD : Exchanges.Kind.PLAIN);

        limitConnection(headers, webSocket);
        headers.remove(DROPPED);
        headers.set("Accept-Encoding", "identity");
        Credential.insertAll(credentials, headers);
        writeText(startLine + "\r\n" + headers.lines());
        return length;
    }

    @Override
    void content(ByteBuffer bytes) throws IOException {
        writeContent(bytes);
    }

    @Override
    void end(HeaderList trailers) throws IOException {
        writeEnd(trailers.lines());
    }

    /** One address often serves many hosts, and picks among them by these two. */
    private void checkDestination(String target, List<String> hosts) throws DeniedException {
        if (hosts.size() != 1 || !isOwn(hosts.get(0))) {
            throw new DeniedException("a request's Host header is not " + host);
        }
        Matcher absolute = ABSOLUTE_TARGET.matcher(target);
        if (!target.startsWith("/") && !target.equals("*") && !(absolute.matches() && isOwn(absolute.group(1)))) {
            throw new DeniedException("a request's target is not on " + host);
        }
    }

    /** A range could cut a value in two. A client that is not ready for the whole would take it for the part. */
    private static void checkRange(HeaderList headers) throws DeniedException {
        for (String name : List.of("Range", "Request-Range")) {
            if (!headers.has("If-Range") && !headers.members(name).stream().allMatch("bytes=0-"::equals)) {
                throw new DeniedException(
                        "the host has a secret, so it takes no request for a range; ask for the whole");
            }
        }
    }

    private boolean isOwn(String authority) {
        String suffix = ":" + port;
        String name =
                authority.endsWith(suffix) ? authority.substring(0, authority.length() - suffix.length()) : authority;
        return name.equalsIgnoreCase(host) || name.equalsIgnoreCase(host + ".");
    }

    /** No other protocol could be searched. And a proxy drops each header that Connection names, even a length. */
    private static void limitConnection(HeaderList headers, boolean webSocket) {
        List<String> options = headers.members("Connection");
        headers.remove("Connection");
        if (webSocket) {
            headers.add("Connection", "Upgrade");
            return;
        }
        headers.remove("Upgrade");
        if (options.contains("close") || options.contains("keep-alive")) {
            headers.add("Connection", options.contains("close") ? "close" : "keep-alive");
        }
    }
}
