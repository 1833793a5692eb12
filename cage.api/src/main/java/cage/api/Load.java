package cage.api;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What counts towards the caps of a {@link Ceiling} at one moment, over all backends of this JVM. */
public final class Load {
    private final int sandboxes;
    private final long memory;
    private final int queued;

    private Load(int sandboxes, long memory, int queued) {
        this.sandboxes = sandboxes;
        this.memory = memory;
        this.queued = queued;
    }

    /** Returns one, for backends and for fakes in tests. */
    public static Load of(int sandboxes, long memory, int queued) {
        return new Load(sandboxes, memory, queued);
    }

    /** Returns how many sandboxes are starting or live, detached ones included. Those that wait in a pool are not. */
    public int sandboxes() {
        return sandboxes;
    }

    /** Returns the sum of their memory limits, in bytes. */
    public long memory() {
        return memory;
    }

    /** Returns how many launches wait for their turn. */
    public int queued() {
        return queued;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Load that
                && sandboxes == that.sandboxes
                && memory == that.memory
                && queued == that.queued;
    }

    @Override
    public int hashCode() {
        return Objects.hash(sandboxes, memory, queued);
    }

    @Override
    public String toString() {
        return sandboxes + " sandboxes with " + memory + " bytes, " + queued + " queued";
    }
}
