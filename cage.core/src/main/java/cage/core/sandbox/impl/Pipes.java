package cage.core.sandbox.impl;

import cage.core.spi.Channel;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The caller's ends of a command's pipes. */
final class Pipes implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Pipes.class);

    private final @Nullable OutputStream input;
    private final List<PipeReader> outputs;

    Pipes(Channel channel) {
        input = channel.input().orElse(null);
        outputs = List.of(reader(channel, 1), reader(channel, 2));
    }

    private static PipeReader reader(Channel channel, int stream) {
        return new PipeReader(channel.output(stream).orElse(null), () -> channel.openWritingEnd(stream));
    }

    Optional<OutputStream> input() {
        return Optional.ofNullable(input);
    }

    /** Returns stream 1 or 2, which is empty if it is no pipe. */
    InputStream output(int stream) {
        return outputs.get(stream - 1);
    }

    /** If no writer is left, unread output moves into memory, so that a handle that is never closed holds no descriptor. */
    void commandEnded(boolean writersAreGone) {
        closeInput();
        if (writersAreGone) {
            outputs.forEach(PipeReader::absorb);
        }
    }

    /** For a command that has ended. */
    boolean holdDescriptors() {
        return outputs.get(0).holdsDescriptor() || outputs.get(1).holdsDescriptor();
    }

    /** Gives up the descriptors. Output that has moved into memory stays readable. */
    void release() {
        closeInput();
        outputs.forEach(PipeReader::release);
    }

    @Override
    public void close() {
        closeInput();
        outputs.forEach(PipeReader::close);
    }

    private void closeInput() {
        try {
            if (input != null) {
                input.close();
            }
        } catch (IOException e) {
            LOG.debug("Cannot close a pipe", e);
        }
    }
}
