package cage.image.registry.impl;

import java.io.ByteArrayOutputStream;
import java.io.IOException;

/** A reply whose body is yet to be read. */
final class WebReply implements AutoCloseable {
    private final WebClient client;
    private final HttpLink link;
    private final WebRequest request;
    private final ReplyHead head;
    private boolean broken;
    private int due;

    WebReply(WebClient client, HttpLink link, WebRequest request, ReplyHead head) {
        this.client = client;
        this.link = link;
        this.request = request;
        this.head = head;
    }

    /** Returns the request that this answers, which is the last of any redirects. */
    WebRequest request() {
        return request;
    }

    ReplyHead head() {
        return head;
    }

    int status() {
        return head.status();
    }

    /** Reads at least one byte, or returns -1 at the end. The body may take any time as long as it keeps pace. */
    int read(byte[] bytes) throws IOException {
        if (due <= 0) {
            due = ClientTimeouts.STRIDE;
            link.extend();
        }
        int count = readInTime(bytes);
        due -= count;
        return count;
    }

    private int readInTime(byte[] bytes) throws IOException {
        try {
            return link.read(bytes);
        } catch (IOException e) {
            broken = true;
            throw client.failure(request.origin(), e);
        }
    }

    /** Returns the whole body, unless it is longer than the limit or takes longer than one stall. */
    byte[] readAll(int most, String what) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        byte[] buffer = new byte[ClientTimeouts.STRIDE];
        link.extend();
        while (Math.max(head.length(), body.size()) <= most) {
            int count = readInTime(buffer);
            if (count < 0) {
                return body.toByteArray();
            }
            body.write(buffer, 0, count);
        }
        throw new IOException(request.origin() + " sends " + what + " of more than " + most / 1024 + " KiB, the limit");
    }

    @Override
    public void close() {
        if (!broken && link.finish()) {
            client.keep(request.origin(), link);
        } else {
            link.close();
        }
    }
}
