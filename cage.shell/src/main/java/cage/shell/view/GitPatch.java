package cage.shell.view;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Change;
import cage.api.Changes;
import cage.api.HostPath;
import cage.api.Text;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes changes as a patch that {@code git apply} takes in the base folder. A sandbox may be running: each file is read
 * once, before any of its part is written, and one that has gone since the listing has no part.
 *
 * <p>Text here is bytes, one to a character.
 */
public final class GitPatch {
    /** How much content one patch reads. A file with holes costs a sandbox nothing, whatever its size. */
    public static final long MOST_BYTES = 1 << 30;

    /** So much of each file is not counted, so that large files crowd out no source. */
    private static final int FREE_BYTES = 64 << 10;

    /** git refuses a whole patch for one path in a repository's own folder, however a file system might spell that. */
    private static final Pattern IN_REPOSITORY = Pattern.compile("(?i)(^|[/\\\\])(\\.git|git~1)[ .]*([/\\\\:]|\\z)");

    private static final String NO_FILE = "/dev/null";
    private static final String NO_ID = "0".repeat(40);

    private final Changes changes;
    private final Optional<String> checkpoint;
    private final PrintStream out;
    private final PrintStream buffer;
    private final boolean terminal;
    private long room = MOST_BYTES;

    private static final class TooLarge extends Exception {
        private static final long serialVersionUID = 1L;
    }

    /**
     * The patch leads from a checkpoint, or without one from what the host has now. For a terminal, control characters
     * are escaped and binary content is left out.
     */
    public GitPatch(Changes changes, Optional<String> checkpoint, PrintStream out, boolean terminal) {
        this.changes = changes;
        this.checkpoint = checkpoint;
        this.out = out;
        this.buffer = new PrintStream(new BufferedOutputStream(out), false, UTF_8);
        this.terminal = terminal;
    }

    public static Path relative(Change change, Path base) {
        Path path = change.hostPath().orElseThrow();
        return path.equals(base) ? Path.of("") : path.subpath(base.getNameCount(), path.getNameCount());
    }

    /** Returns the changes that were too large. Their parts have no content, so git refuses the patch. */
    public List<Change> write(List<Change> chosen, Path base) throws IOException {
        List<Change> tooLarge = new ArrayList<>();
        for (Change change : chosen) {
            Part part = new Part(new String(HostPath.of(relative(change, base)).toBytes(), ISO_8859_1));
            try {
                write(change, part);
            } catch (TooLarge e) {
                part.writeWithoutContent();
                tooLarge.add(change);
            }
            buffer.flush();
            if (out.checkError()) {
                throw new IOException("cannot write to stdout");
            }
        }
        return tooLarge;
    }

    private void write(Change change, Part part) throws IOException, TooLarge {
        PatchSide before = before(change);
        PatchSide after = PatchSide.after(change, () -> changes.open(change.path()));
        Blob fresh;
        try {
            fresh = copy(after);
        } catch (NoSuchFileException gone) {
            return;
        }
        try (fresh;
                Blob old = copy(before);
                Blob none = copy(PatchSide.ABSENT)) {
            if (before.exists() && after.exists() && before.isLink() != after.isLink()) {
                part.write(before, old, PatchSide.ABSENT, none);
                part.write(PatchSide.ABSENT, none, after, fresh);
            } else {
                part.write(before, old, after, fresh);
            }
        }
    }

    private PatchSide before(Change change) throws IOException {
        if (checkpoint.isEmpty()) {
            return PatchSide.onHost(change.hostPath().orElseThrow());
        }
        return change.before()
                .map(then -> PatchSide.after(then, () -> changes.openAt(checkpoint.get(), change.path())))
                .orElse(PatchSide.ABSENT);
    }

    private Blob copy(PatchSide side) throws IOException, TooLarge {
        long most = FREE_BYTES + room;
        try (InputStream in = side.content().open()) {
            // A file tells its size here, which leaves the room to others. But it can still grow.
            if (in.available() > most) {
                throw new TooLarge();
            }
            Blob blob = Blob.read(in, most + 1);
            long size = blob.size();
            room = Math.max(0, Math.min(room, most - size));
            if (size > most) {
                blob.close();
                throw new TooLarge();
            }
            return blob;
        }
    }

    /** The lines for one path. Those that git would refuse are comments, which it skips and a reviewer reads. */
    private final class Part {
        private final String oldName;
        private final String newName;
        private final boolean comment;

        Part(String name) {
            oldName = quote("a/" + name);
            newName = quote("b/" + name);
            comment = IN_REPOSITORY.matcher(name).find();
        }

        void write(PatchSide before, Blob old, PatchSide after, Blob fresh) throws IOException {
            String oldId = before.exists() ? old.id() : NO_ID;
            String newId = after.exists() ? fresh.id() : NO_ID;
            boolean sameMode = before.mode().equals(after.mode());
            if (sameMode && oldId.equals(newId)) {
                return;
            }
            line("diff --git " + oldName + " " + newName);
            if (!before.exists()) {
                line("new file mode " + after.mode());
            } else if (!after.exists()) {
                line("deleted file mode " + before.mode());
            } else if (!sameMode) {
                line("old mode " + before.mode());
                line("new mode " + after.mode());
            }
            if (oldId.equals(newId)) {
                return;
            }
            line("index " + oldId + ".." + newId + (sameMode ? " " + after.mode() : ""));
            Optional<String> oldText = old.text();
            Optional<String> newText = fresh.text();
            if (oldText.isEmpty() || newText.isEmpty()) {
                writeBinary(fresh);
            } else if (old.size() + fresh.size() > 0) {
                line("--- " + (before.exists() ? oldName : NO_FILE));
                line("+++ " + (after.exists() ? newName : NO_FILE));
                Hunks.between(oldText.get(), newText.get()).forEach(this::line);
            }
        }

        void writeWithoutContent() {
            line("diff --git " + oldName + " " + newName);
            line("index 0000000..0000000");
            line("Binary files " + oldName + " and " + newName + " differ");
        }

        private void writeBinary(Blob fresh) throws IOException {
            if (terminal || comment) {
                line("Binary files differ");
                return;
            }
            line("GIT binary patch");
            line("literal " + fresh.size());
            BinaryHunk.write(fresh.drain(), this::line);
            line("");
        }

        private void line(String text) {
            byte[] bytes = ((comment ? "# " : "") + text).getBytes(ISO_8859_1);
            if (terminal) {
                bytes = Stream.of(new String(bytes, UTF_8).split("\t", -1))
                        .map(Text::printable)
                        .collect(Collectors.joining("\t"))
                        .getBytes(UTF_8);
            }
            buffer.writeBytes(bytes);
            buffer.write('\n');
        }
    }

    private static String quote(String name) {
        String escaped = name.chars()
                .mapToObj(c -> c < ' ' || c > '~' || c == '"' || c == '\\'
                        ? String.format("\\%03o", c)
                        : Character.toString(c))
                .collect(Collectors.joining());
        return escaped.equals(name) && name.indexOf(' ') < 0 ? name : '"' + escaped + '"';
    }
}
