package cage.core.cow.store.impl;

import cage.api.SandboxException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The sandbox that had a workspace last.
 *
 * @param caller the pid of the JVM that started it
 * @param tied whether it ends with that JVM
 */
public record Holder(String sandbox, long caller, Instant since, boolean tied) {
    private static final String FILE = "holder";

    /** Empty if there was none, or the machine went down before the file was on disk. */
    public static Optional<Holder> read(Path folder) throws IOException {
        List<Holder> found = new ArrayList<>();
        try {
            StoredLines.read(
                    folder.resolve(FILE),
                    words -> found.add(new Holder(
                            words[0], Long.parseLong(words[1]), Instant.parse(words[2]), words[3].equals("tied"))));
        } catch (NoSuchFileException | SandboxException none) {
            return Optional.empty();
        }
        return found.stream().findFirst();
    }

    public boolean isTiedToThisJvm() {
        return tied && caller == ProcessHandle.current().pid();
    }

    public Holder untied() {
        return new Holder(sandbox, caller, since, false);
    }

    public void write(Path folder) throws IOException {
        StoredLines.jot(
                folder.resolve(FILE),
                out -> out.write(sandbox + " " + caller + " " + since + (tied ? " tied\n" : " free\n")));
    }

    @Override
    public String toString() {
        return "the sandbox " + sandbox + ", which process " + caller + " started at "
                + since.truncatedTo(ChronoUnit.SECONDS);
    }
}
