package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;

/**
 * Turns the target of a symbolic link into a path with the same bytes.
 *
 * <p>Java cannot spell a path with two slashes at either end or three in a row, but it can read one from a link. For
 * such a target {@code ln} makes a link outside the root. It gets no name from the archive, and the target as digits.
 */
final class LinkTargets {
    /** Each costs a process. */
    private static final int MAX_BORROWED = 1000;

    /** The dot keeps the shell from dropping line feeds at the end. */
    private static final String SCRIPT = "target=$(printf \"$1.\") && exec ln -s -- \"${target%.}\" \"$2\"";

    private static final String SPARE_LINK = "link";

    private final Path spareFolder;
    private int borrowed;

    LinkTargets(Path spareFolder) {
        this.spareFolder = spareFolder;
    }

    Path of(RawName target) throws IOException {
        Path path = target.toExactPath();
        return slashes(path.toString()) == slashes(target.bytes()) ? path : borrow(target);
    }

    private Path borrow(RawName target) throws IOException {
        if (++borrowed > MAX_BORROWED) {
            throw new IOException("more than " + MAX_BORROWED + " links have runs of slashes, as in " + target);
        }
        String escapes = target.bytes().chars().mapToObj("\\%03o"::formatted).collect(Collectors.joining());
        String failure = "a link to " + target + " needs the host's sh and ln: ";
        ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", SCRIPT, "sh", escapes, SPARE_LINK)
                .directory(spareFolder.toFile())
                .redirectErrorStream(true);
        builder.environment().clear();
        Process ln;
        try {
            ln = builder.start();
        } catch (IOException e) {
            throw new IOException(failure + e.getMessage(), e);
        }
        try {
            String complaint = new String(ln.getInputStream().readAllBytes(), ISO_8859_1);
            if (ln.waitFor() != 0) {
                throw new IOException(failure + complaint.strip());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } finally {
            ln.destroy();
        }
        Path link = spareFolder.resolve(SPARE_LINK);
        Path path = Files.readSymbolicLink(link);
        Files.delete(link);
        return path;
    }

    private static long slashes(String text) {
        return text.chars().filter(c -> c == '/').count();
    }
}
