package cage.image.registry.impl;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Appends a blob to a file, from as many replies as it takes. */
final class BlobDownload {
    private static final Pattern RANGE =
            Pattern.compile("bytes[ =]([0-9]{1,18})-([0-9]{1,18})/(?:([0-9]{1,18})|\\*)", Pattern.CASE_INSENSITIVE);

    private final FileChannel file;
    private final long size;
    private final LongConsumer progress;
    private volatile long held;
    private long at;
    private boolean ranges = true;

    BlobDownload(FileChannel file, long size, LongConsumer progress) throws IOException {
        this.file = file;
        this.size = size;
        this.progress = progress;
        // A longer file is not the start of this blob.
        held = file.size() > size ? file.truncate(0).size() : file.size();
        file.position(held);
        progress.accept(held);
    }

    long held() {
        return held;
    }

    /** Returns the value of Range for the next request. */
    @Nullable
    String range() {
        return ranges && held > 0 ? "bytes=" + held + "-" : null;
    }

    /** Returns whether a status is one for {@link #take}. */
    boolean expects(int status) {
        return status == 200 || status == 206 || (status == 416 && range() != null);
    }

    /** Takes what is new in a reply, which may start earlier than was asked. */
    void take(WebReply reply) throws IOException {
        Origin origin = reply.request().origin();
        at = start(reply);
        if (at < 0) {
            ranges = false;
            throw new TransientFailure(origin + " sends another part of the blob than was asked for", null);
        }
        try {
            reply.transfer(buffers -> append(buffers, origin), () -> progress.accept(held));
        } finally {
            progress.accept(held);
        }
        if (held < size) {
            throw new TransientFailure(origin + " ends the blob after " + at + " of " + size + " bytes", null);
        }
    }

    private void append(List<ByteBuffer> buffers, Origin origin) throws IOException {
        long end = at;
        for (ByteBuffer buffer : buffers) {
            int count = buffer.remaining();
            buffer.position(buffer.position() + (int) Math.max(0, Math.min(count, held - end)));
            end += count;
        }
        if (end > size) {
            throw wrongSize(origin, "more than " + size);
        }
        at = end;
        ByteBuffer[] fresh = buffers.toArray(ByteBuffer[]::new);
        for (long written = held; written < end; held = written) {
            written += file.write(fresh);
        }
    }

    /** Returns where in the blob a reply starts, or -1 if it is of no use. */
    private long start(WebReply reply) throws IOException {
        long length = reply.length();
        Matcher range = RANGE.matcher(reply.header("Content-Range"));
        if (reply.status() != 416 && range.matches()) {
            long first = Long.parseLong(range.group(1));
            long last = Long.parseLong(range.group(2));
            boolean sound = (range.group(3) == null || Long.parseLong(range.group(3)) == size)
                    && (length < 0 || length == last - first + 1);
            if (sound && first <= held && held <= last && last < size) {
                return first;
            }
        }
        // Without a sound range, only the reply to a request for all can be believed, or one as long as all.
        boolean whole =
                reply.status() == 200 && (range() == null || length == size || (length < 0 && !range.matches()));
        if (whole && length >= 0 && length != size) {
            throw wrongSize(reply.request().origin(), Long.toString(length));
        }
        return whole ? 0 : -1;
    }

    private IOException wrongSize(Origin origin, String actual) {
        return new IOException(origin + " has " + actual + " bytes where the manifest says " + size
                + "; the image is damaged there, so push it again");
    }
}
