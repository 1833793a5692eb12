package cage.image.registry.impl;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The status and headers of an HTTP/1 reply (RFC 9112). */
final class ReplyHead {
    static final int MOST_BYTES = 128 * 1024;

    private static final Pattern STATUS = Pattern.compile("HTTP/1\\.([01]) ([1-5][0-9]{2})(?: .*)?", Pattern.DOTALL);
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,18}");

    private final Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private int room = MOST_BYTES;
    private int status;
    private boolean modern;

    /** Reads up to the body, passing over interim replies. */
    ReplyHead(InputStream in) throws IOException {
        do {
            Matcher first = STATUS.matcher(counted(in));
            if (!first.matches()) {
                throw new ProtocolException("its reply is not HTTP");
            }
            modern = first.group(1).equals("1");
            status = Integer.parseInt(first.group(2));
            readHeaders(in);
        } while (status < 200);
    }

    private void readHeaders(InputStream in) throws IOException {
        headers.clear();
        List<String> last = null;
        for (String line = counted(in); !line.isEmpty(); line = counted(in)) {
            int colon = line.indexOf(':');
            if (last != null && Character.isWhitespace(line.charAt(0))) {
                last.add(last.remove(last.size() - 1) + " " + line.strip());
            } else if (colon > 0) {
                last = headers.computeIfAbsent(line.substring(0, colon), name -> new ArrayList<>());
                last.add(line.substring(colon + 1).strip());
            } else {
                throw new ProtocolException("its reply has a header without a name");
            }
        }
    }

    private String counted(InputStream in) throws IOException {
        String line = line(in, room);
        room -= line.length() + 1;
        return line;
    }

    static String line(InputStream in, int most) throws IOException {
        StringBuilder line = new StringBuilder();
        while (line.length() < most) {
            int c = in.read();
            if (c < 0) {
                throw new EOFException("it closed the connection early");
            }
            if (c == '\n') {
                int end = line.length();
                return line.substring(0, end > 0 && line.charAt(end - 1) == '\r' ? end - 1 : end);
            }
            line.append((char) c);
        }
        throw new ProtocolException("its reply has too long a head or line");
    }

    int status() {
        return status;
    }

    /** Returns a header's first value, or "". */
    String first(String name) {
        return all(name).isEmpty() ? "" : all(name).get(0);
    }

    List<String> all(String name) {
        return headers.getOrDefault(name, List.of());
    }

    boolean keepsAlive() {
        return modern
                && !String.join(",", all("Connection")).toLowerCase(Locale.ROOT).contains("close");
    }

    boolean isChunked() throws ProtocolException {
        String codings = String.join(",", all("Transfer-Encoding"));
        if (!codings.isEmpty() && !codings.equalsIgnoreCase("chunked")) {
            throw new ProtocolException("its reply has a transfer coding that was not asked for");
        }
        return !codings.isEmpty();
    }

    /** Returns the length of the body, or -1 if that is not told. */
    long length() throws ProtocolException {
        String length = first("Content-Length");
        if (status == 204 || status == 304) {
            return 0;
        }
        if (isChunked() || length.isEmpty()) {
            return -1;
        }
        if (!NUMBER.matcher(length).matches() || !all("Content-Length").stream().allMatch(length::equals)) {
            throw new ProtocolException("its reply has a bad Content-Length");
        }
        return Long.parseLong(length);
    }

    /** Returns the wait that Retry-After asks for, or zero. A date is taken by the server's clock if that is told. */
    Duration retryAfter() {
        String value = first("Retry-After");
        if (NUMBER.matcher(value).matches()) {
            return Duration.ofSeconds(Long.parseLong(value));
        }
        Instant now = date(first("Date"), Instant.now());
        Instant then = date(value, now);
        return then.isAfter(now) ? Duration.between(now, then) : Duration.ZERO;
    }

    private static Instant date(String text, Instant otherwise) {
        try {
            return DateTimeFormatter.RFC_1123_DATE_TIME.parse(text, Instant::from);
        } catch (DateTimeParseException e) {
            return otherwise;
        }
    }
}
