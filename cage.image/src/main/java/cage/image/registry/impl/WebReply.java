package cage.image.registry.impl;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

/** A reply whose body is yet to be read. */
final class WebReply implements AutoCloseable {
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,18}");

    private final WebRequest request;
    private final HttpResponse<Void> response;
    private final ReplyBody body;
    private final Waits waits;
    private final Duration stall;

    WebReply(WebRequest request, HttpResponse<Void> response, ReplyBody body, Waits waits, Duration stall) {
        this.request = request;
        this.response = response;
        this.body = body;
        this.waits = waits;
        this.stall = stall;
    }

    /** Returns the request that this answers, which is the last of any redirects. */
    WebRequest request() {
        return request;
    }

    int status() {
        return response.statusCode();
    }

    /** Returns a header's first value, or "". */
    String header(String name) {
        return response.headers().firstValue(name).orElse("");
    }

    List<String> headers(String name) {
        return response.headers().allValues(name);
    }

    /** Returns the length of the body, or -1 if that is not told. */
    long length() {
        String length = header("Content-Length");
        return NUMBER.matcher(length).matches() ? Long.parseLong(length) : -1;
    }

    /** Returns the wait that Retry-After asks for, or zero. A date is taken by the server's clock if that is told. */
    Duration retryAfter() {
        String value = header("Retry-After");
        if (NUMBER.matcher(value).matches()) {
            return Duration.ofSeconds(Long.parseLong(value));
        }
        Instant now = date(header("Date"), Instant.now());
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

    /** Feeds a sink for as long as the body keeps pace. Meanwhile this thread runs the watcher at each glance. */
    void transfer(ReplyBody.Sink sink, Runnable watcher) throws IOException {
        read(sink, ClientTimeouts.STRIDE, stall, watcher);
    }

    /** Returns the whole body, unless it is longer than the limit or takes longer than one stall. */
    byte[] readAll(int most, String what) throws IOException {
        return readAll(most, what, stall);
    }

    /** Reads a short body that is at hand, which keeps the connection for the next request, and closes the reply. */
    void skip() {
        try (this) {
            readAll(ClientTimeouts.STRIDE, "a reply", Duration.ofMillis(Waits.GLANCE_MILLIS));
        } catch (IOException e) {
            // The next request makes a new connection.
        }
    }

    private byte[] readAll(int most, String what, Duration time) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ReplyBody.Sink sink = buffers -> {
            for (ByteBuffer buffer : buffers) {
                Channels.newChannel(bytes).write(buffer);
            }
            if (Math.max(length(), bytes.size()) > most) {
                throw new IOException(
                        request.origin() + " sends " + what + " of more than " + most / 1024 + " KiB, the limit");
            }
        };
        sink.take(List.of()); // the length that is told may be too much already
        read(sink, Long.MAX_VALUE, time, () -> {});
        return bytes.toByteArray();
    }

    /** The client's own timeout ends with the head, so each stride of the body is timed here. */
    private void read(ReplyBody.Sink sink, long stride, Duration time, Runnable watcher) throws IOException {
        try (body) {
            Future<?> end = body.start(sink);
            long mark = 0;
            for (long since = System.nanoTime(); !endsInAGlance(end); watcher.run()) {
                waits.check();
                if (body.received() - mark >= stride) {
                    mark = body.received();
                    since = System.nanoTime();
                } else if (System.nanoTime() - since > time.toNanos()) {
                    throw LinkFailures.of(request.origin(), Waits.stalled(time));
                }
            }
        }
    }

    private boolean endsInAGlance(Future<?> end) throws IOException {
        try {
            end.get(Waits.GLANCE_MILLIS, MILLISECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (InterruptedException e) {
            throw Waits.interrupted();
        } catch (ExecutionException e) {
            waits.check();
            body.checkSink();
            throw LinkFailures.of(request.origin(), e);
        }
    }

    @Override
    public void close() {
        waits.release(body);
    }
}
