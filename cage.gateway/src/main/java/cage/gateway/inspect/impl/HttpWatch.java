package cage.gateway.inspect.impl;

import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Passes on all that is not TLS, as it was sent. Once the connection proves to be HTTP/1, a field that matters is held
 * until it is judged, and so is a head's last line: a server never has the whole of a request that is refused.
 */
final class HttpWatch implements Watch {
    /** A WebSocket's client should send nothing before the answer, so this is generous. */
    static final int MAX_EARLY = 16 * 1024;

    private static final String REST_OF_PREFACE = "2.0\r\n\r\nSM\r\n\r\n";

    private enum Mode {
        PLAIN,
        /** HTTP/2's first line has begun. */
        PREFACE,
        REQUESTS,
        /** What the next bytes are depends on the server's answer to an upgrade. */
        WAITING,
        UNREAD
    }

    private final Destination destination;
    private final Outlet outlet;
    private final PlainScanner plain;
    private final ResponseScanner responses = new ResponseScanner();
    private final HeldBytes held =
            new HeldBytes(MAX_EARLY, "over " + MAX_EARLY + " bytes came before an upgrade's answer");
    private @Nullable RequestScanner requests;
    private Mode mode = Mode.PLAIN;
    private int prefaceRead;
    private boolean endHeld;

    HttpWatch(Destination destination, Outlet outlet, boolean serverSpoke) {
        this.destination = destination;
        this.outlet = outlet;
        plain = new PlainScanner(destination);
        if (serverSpoke) {
            responses.stop();
        }
    }

    @Override
    public void fromSandbox(ByteBuf bytes) throws IOException {
        int unsent = bytes.readerIndex();
        if (mode == Mode.PLAIN) {
            RequestLine line = plain.scan(bytes);
            if (line != null && destination.hostService() && line.hasMethod("PRI")) {
                line.requireTarget(destination);
                mode = Mode.PREFACE;
            } else if (line != null) {
                requests = new RequestScanner(destination, responses, line);
                mode = Mode.REQUESTS;
            }
        }
        while (mode == Mode.PREFACE && bytes.isReadable()) {
            if (bytes.readByte() != REST_OF_PREFACE.charAt(prefaceRead++)) {
                throw new DeniedException("the HTTP/2 preface is malformed");
            }
            mode = prefaceRead == REST_OF_PREFACE.length() ? Mode.UNREAD : mode;
        }
        while (mode == Mode.REQUESTS && requests != null && bytes.isReadable()) {
            passRequests(requests, bytes, unsent);
            unsent = bytes.readerIndex();
        }
        if (mode == Mode.WAITING) {
            held.add(bytes);
        } else {
            outlet.write(bytes.readerIndex(unsent));
        }
    }

    /** Reads to the end of the bytes or of an upgrade request. However many fields it drops, the rest is one write. */
    private void passRequests(RequestScanner scanner, ByteBuf bytes, int start) throws IOException {
        ByteBuf gathered = null;
        int unsent = start;
        int judged = bytes.readerIndex();
        while (mode == Mode.REQUESTS && bytes.isReadable()) {
            scanner.step(bytes);
            if (scanner.takeUnwanted()) {
                held.remove();
                if (gathered == null) {
                    gathered = Unpooled.wrappedBuffer(new byte[bytes.writerIndex() - start])
                            .clear();
                }
                gathered.writeBytes(bytes, unsent, judged - unsent);
                unsent = bytes.readerIndex();
            }
            if (scanner.takeUpgrading() && (responses.awaited() || responses.switched())) {
                mode = responses.switched() ? Mode.UNREAD : Mode.WAITING;
            }
            if (!scanner.undecided()) {
                judged = bytes.readerIndex();
                if (!held.isEmpty()) {
                    outlet.write(held.remove());
                }
            }
        }
        held.add(bytes.slice(judged, bytes.readerIndex() - judged));
        ByteBuf rest = bytes.slice(unsent, judged - unsent);
        outlet.write(gathered == null ? rest : gathered.writeBytes(rest));
    }

    @Override
    public void fromServer(ByteBuf bytes) throws IOException {
        if (mode == Mode.PLAIN) {
            responses.stop();
        }
        responses.scan(bytes);
        resume();
    }

    @Override
    public void serverEnded() throws IOException {
        responses.stop();
        resume();
    }

    private void resume() throws IOException {
        if (mode != Mode.WAITING || responses.awaited()) {
            return;
        }
        mode = responses.switched() ? Mode.UNREAD : Mode.REQUESTS;
        boolean ended = endHeld;
        endHeld = false;
        fromSandbox(held.remove());
        if (ended) {
            sandboxEnded();
        }
    }

    @Override
    public void sandboxEnded() throws IOException {
        if (mode == Mode.WAITING && !held.isEmpty()) {
            endHeld = true;
            return;
        }
        if (mode == Mode.PLAIN) {
            plain.ended();
        } else if (mode == Mode.REQUESTS && requests != null && (requests.inHead() || requests.inFields())) {
            throw new DeniedException("the HTTP request is cut short");
        }
        outlet.end();
    }
}
