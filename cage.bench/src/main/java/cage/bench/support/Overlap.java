package cage.bench.support;

import cage.api.Command;
import cage.api.SandboxPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Learns how many commands ran at once from the commands themselves: each appends to one file as it begins and ends. */
public final class Overlap {
    private final Path folder;
    private final Path journal;

    /** Starts an empty journal in a folder, which a ceiling must grant. */
    public Overlap(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        journal = Files.writeString(folder.resolve("journal"), "");
        // Root's command is another user.
        Files.setPosixFilePermissions(journal, PosixFilePermissions.fromString("rw-rw-rw-"));
    }

    public SandboxPolicy policy() {
        return SandboxPolicy.builder().writable(folder, folder.toString()).build();
    }

    /** A command that lasts for some time, and then prints a text. */
    public Command command(double seconds, String text) {
        String script = "echo + >>\"$0\" && sleep $1 && echo - >>\"$0\" && printf %s \"$2\"";
        return Command.of("sh", "-c", script, journal.toString(), Double.toString(seconds), text);
    }

    /** The most that had begun and not ended. */
    public int highest() throws IOException {
        int live = 0;
        int highest = 0;
        for (String line : Files.readAllLines(journal)) {
            live += line.equals("+") ? 1 : -1;
            highest = Math.max(highest, live);
        }
        return highest;
    }
}
