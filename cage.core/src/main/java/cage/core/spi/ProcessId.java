package cage.core.spi;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One process, told from any later one with the same pid by its start time in clock ticks. To reach it safely, open a
 * pidfd by the pid first and check {@link #isCurrent()} afterwards.
 */
public record ProcessId(int pid, long startTime) {
    private static final int STATE_FIELD = 3;
    private static final int START_TIME_FIELD = 22;

    /** Returns the process that has this pid now, if any does. */
    public static Optional<ProcessId> of(int pid) throws IOException {
        return statField(pid, START_TIME_FIELD).map(time -> new ProcessId(pid, Long.parseLong(time)));
    }

    /** Returns whether the process with this pid is stopped by a signal or a debugger. */
    public static boolean isStopped(int pid) throws IOException {
        return statField(pid, STATE_FIELD).filter("T"::equalsIgnoreCase).isPresent();
    }

    /** Returns whether this process is known to have exited, collected or not. */
    public boolean hasExited() {
        try {
            return statField(pid, STATE_FIELD)
                    .filter(state -> !"ZX".contains(state))
                    .isEmpty();
        } catch (IOException e) {
            return !new File("/proc", Integer.toString(pid)).exists();
        }
    }

    /** Returns whether this process still has its pid, if only as a zombie. */
    public boolean isCurrent() throws IOException {
        Optional<ProcessId> current = of(pid);
        return current.isPresent() && current.get().startTime == startTime;
    }

    /** Returns the JDK's handle on this process, unless it is gone or cannot be looked up. */
    public Optional<ProcessHandle> toHandle() {
        Optional<ProcessHandle> handle = ProcessHandle.of(pid);
        try {
            return isCurrent() ? handle : Optional.empty();
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** On JDK 17 the first call of a record's own {@code equals} leaves the JDK holding its class loader. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ProcessId id && pid == id.pid && startTime == id.startTime;
    }

    @Override
    public int hashCode() {
        return 31 * pid + Long.hashCode(startTime);
    }

    private static Optional<String> statField(int pid, int field) throws IOException {
        File folder = new File("/proc", Integer.toString(pid));
        String stat;
        try (InputStream in = new FileInputStream(new File(folder, "stat"))) {
            stat = new String(in.readNBytes(1024), StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            if (folder.exists()) {
                throw e;
            }
            return Optional.empty();
        }
        // The second field is a name that the process chose, so only the last parenthesis can be trusted.
        return Optional.of(stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1)[field - STATE_FIELD]);
    }
}
