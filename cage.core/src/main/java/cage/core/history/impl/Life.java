package cage.core.history.impl;

import cage.api.Outcome;
import cage.api.SandboxInfo;
import cage.core.names.impl.Info;
import cage.core.spi.FrameWriter;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.Protocol;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * One sandbox from its start to its end, as {@code supervise/record.h} describes it. Records outlive an upgrade, so a
 * reader passes over fields that it does not know.
 *
 * @param boot the kernel's id of the boot in which it ran, or "" if that could not be read
 * @param description as {@link Description#toBytes} gives it
 * @param ended empty while it runs, and if nobody saw it end
 * @param outcome empty while it runs, and if that is unknown
 */
record Life(
        String name,
        int features,
        Instant started,
        String boot,
        ByteBuffer description,
        Optional<Instant> ended,
        Optional<Outcome> outcome) {
    /**
     * What some bytes tell.
     *
     * @param whole false if something follows that cannot be read, so that a missing outcome proves nothing
     */
    record Account(Life life, boolean whole) {}

    /** Returns empty for bytes that do not start with a whole origin of a known version. */
    static Optional<Account> read(String name, byte[] bytes) {
        Fields frames = new Fields(ByteBuffer.wrap(bytes));
        Life life;
        try {
            life = readOrigin(name, frames.takeFrame(Protocol.FRAME_ORIGIN));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
        try {
            while (frames.hasMore()) {
                Fields fate = frames.takeFrame(Protocol.FRAME_FATE);
                life = life.endedAt(
                        Optional.of(fate.takeInstant()), Ending.read(fate).outcome());
            }
            return Optional.of(new Account(life, true));
        } catch (IllegalArgumentException e) {
            return Optional.of(new Account(life, false));
        }
    }

    private static Life readOrigin(String name, Fields origin) {
        if (origin.takeInt() != Protocol.PROTOCOL_MAGIC || origin.takeInt() != Protocol.RECORD_VERSION) {
            throw new IllegalArgumentException("no record of this version");
        }
        Life life = new Life(
                name,
                origin.takeInt(),
                origin.takeInstant(),
                origin.takeText(),
                origin.takeBytes(),
                Optional.empty(),
                Optional.empty());
        life.toValue(); // A description that cannot be read is refused here, and not in the middle of a listing.
        return life;
    }

    /** Returns what is known of a running sandbox whose init has said nothing: it started no later than now. */
    static Life unheard(String name, int features) {
        return new Life(name, features, Instant.now(), "", ByteBuffer.allocate(0), Optional.empty(), Optional.empty());
    }

    Life inBoot(String id) {
        return new Life(name, features, started, id, description, ended, outcome);
    }

    Life endedAt(Optional<Instant> time, Outcome end) {
        Outcome placed = end.toBuilder().isolation(Info.isolation(features)).build();
        return new Life(name, features, started, boot, description, time, Optional.of(placed));
    }

    /** Returns this with what a handle says of a supervisor that was killed just now. */
    Life killedNow() {
        Instant now = Instant.now();
        return endedAt(Optional.of(now), killedAfter(now));
    }

    /** The same for one whose death nobody saw. Its wall time is that for which it is known to have run. */
    Life killedUnseen(Instant lastAlive) {
        return endedAt(Optional.empty(), killedAfter(lastAlive));
    }

    private Outcome killedAfter(Instant time) {
        return Ending.killed(time.isAfter(started) ? Duration.between(started, time) : Duration.ZERO)
                .outcome();
    }

    boolean isSameSandbox(Life other) {
        return name.equals(other.name) && started.equals(other.started);
    }

    /** Returns it as an init would write it. */
    byte[] toBytes() {
        byte[] described = new byte[description.remaining()];
        description.duplicate().get(described);
        FrameWriter out = new FrameWriter().begin(Protocol.FRAME_ORIGIN);
        out.putInt(Protocol.PROTOCOL_MAGIC).putInt(Protocol.RECORD_VERSION).putInt(features);
        out.putLong(nanos(started)).putText(boot).putBytes(described).end();
        return putFate(out).toBytes();
    }

    /** Adds the fate, if it has one. */
    FrameWriter putFate(FrameWriter out) {
        if (ended.isPresent() && outcome.isPresent()) {
            Ending.write(out.begin(Protocol.FRAME_FATE).putLong(nanos(ended.get())), outcome.get());
            out.end();
        }
        return out;
    }

    static long nanos(Instant time) {
        return Duration.between(Instant.EPOCH, time).toNanos();
    }

    SandboxInfo toValue() {
        SandboxInfo.Builder value =
                SandboxInfo.builder(name, SandboxInfo.State.ENDED).started(started);
        Description described = Description.read(new Fields(description));
        Info.describe(value, described, features);
        value.callerPid(described.callerPid());
        ended.ifPresent(value::ended);
        outcome.ifPresent(value::outcome);
        outcome.flatMap(end -> end.usage().cpuTime()).ifPresent(value::cpuTime);
        return value.build();
    }
}
