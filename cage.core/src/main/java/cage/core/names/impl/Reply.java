package cage.core.names.impl;

import cage.core.wire.impl.Description;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.Protocol;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** What an init says on its info socket. It may be of another version of cage, which only ever adds fields. */
record Reply(
        int features,
        int commandPid,
        Instant started,
        int processes,
        Duration cpuTime,
        long memory,
        Description description) {
    /** Returns empty for bytes that are no reply. */
    static Optional<Reply> read(byte[] bytes) {
        try {
            Fields fields = new Fields(ByteBuffer.wrap(bytes));
            if (fields.takeInt() != Protocol.FRAME_INFO
                    || fields.takeCount() == 0
                    || fields.takeInt() != Protocol.PROTOCOL_MAGIC
                    || fields.takeInt() < 1) {
                return Optional.empty();
            }
            return Optional.of(new Reply(
                    fields.takeInt(),
                    fields.takeInt(),
                    fields.takeInstant(),
                    fields.takeInt(),
                    Duration.ofNanos(fields.takeLong()),
                    fields.takeLong(),
                    Description.read(new Fields(fields.takeBytes()))));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
