package cage.gateway.inspect.impl;

import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.regex.Pattern;

/**
 * Pairs responses with requests, to tell the 101 that answers an upgrade from a body that looks like one. It refuses
 * nothing: when it cannot follow the server it stops, and no later upgrade counts as accepted.
 */
final class ResponseScanner extends MessageScanner {
    /** What a request means for its response. */
    enum Asked {
        ORDINARY,
        HEAD,
        UPGRADE
    }

    private static final int MAX_UNANSWERED = 1024;
    private static final int STATUS_START = "HTTP/1.1 ".length();
    private static final int STATUS_END = STATUS_START + 3;
    private static final Pattern STATUS = Pattern.compile("HTTP/1\\.[01] [1-9][0-9][0-9]");

    private final Queue<Asked> unanswered = new ArrayDeque<>(2);
    private final StringBuilder line = new StringBuilder();
    private int status;
    private boolean stopped;
    private boolean switched;

    void expect(Asked asked) {
        if (stopped || unanswered.size() == MAX_UNANSWERED) {
            stop();
        } else {
            unanswered.add(asked);
        }
    }

    void scan(ByteBuf bytes) {
        try {
            while (!stopped && bytes.isReadable()) {
                step(bytes);
            }
        } catch (DeniedException e) {
            stop();
        }
    }

    void stop() {
        stopped = true;
        unanswered.clear();
    }

    /** Whether an answer may yet be recognised to a request that has been made. */
    boolean awaited() {
        return !unanswered.isEmpty();
    }

    /** Whether the server has accepted an upgrade. */
    boolean switched() {
        return switched;
    }

    @Override
    boolean firstLine(int b) {
        if (b != '\n') {
            if (line.length() < STATUS_END) {
                line.append((char) b);
            }
            return false;
        }
        if (STATUS.matcher(line).matches()) {
            status = Integer.parseInt(line, STATUS_START, STATUS_END, 10);
        } else {
            stop();
        }
        line.setLength(0);
        return true;
    }

    @Override
    boolean headEnded(boolean hasLength, boolean isChunked) {
        if (status < 200 && status != 101) {
            return false;
        }
        Asked asked = unanswered.poll();
        boolean hasBody = asked != Asked.HEAD && status != 204 && status != 304;
        switched = status == 101 && asked == Asked.UPGRADE;
        if (asked == null || status == 101 || (hasBody && !hasLength && !isChunked)) {
            stop();
        }
        return hasBody;
    }

    @Override
    boolean allowsBareLineFeed() {
        return true;
    }
}
