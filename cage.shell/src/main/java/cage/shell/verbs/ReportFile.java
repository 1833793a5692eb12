package cage.shell.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.shell.Messages;
import cage.shell.dto.OutcomeDTO;
import cage.shell.view.Json;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * The file of {@code --report}. It is opened before the launch, so that a bad path costs no run, and so that a command
 * which can write to its folder cannot lead the report elsewhere with a link. Without an outcome it stays as it was.
 */
final class ReportFile implements OutcomeReport {
    private final Path path;
    private final FileChannel channel;
    private final Object identity;
    private final boolean created;
    private boolean written;

    private ReportFile(Path path) throws IOException {
        this.path = path;
        created = Files.notExists(path, LinkOption.NOFOLLOW_LINKS);
        channel = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        identity = identityOf(path);
    }

    static ReportFile reserve(Path path) throws IOException {
        try {
            return new ReportFile(path);
        } catch (IOException e) {
            throw new IOException("--report: " + Messages.describe(e), e);
        }
    }

    @Override
    public void write(OutcomeDTO outcome) throws IOException {
        written = true;
        if (!isInPlace()) {
            throw new IOException("--report: " + path + " was replaced or removed during the run, so do not trust it;"
                    + " keep it out of the sandbox's writable folders");
        }
        // A name such as /dev/fd/3 stands for a stream, whose earlier content is not an old report.
        boolean stream = path.startsWith("/proc") || (path.startsWith("/dev") && !path.startsWith("/dev/shm"));
        if (!stream && Files.isRegularFile(path)) {
            channel.truncate(0);
        }
        try {
            Channels.newOutputStream(channel).write((Json.write(outcome) + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            throw new IOException("--report: " + path + ": " + Messages.describe(e), e);
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
        if (created && !written && isInPlace()) {
            Files.deleteIfExists(path);
        }
    }

    private boolean isInPlace() throws IOException {
        return Files.exists(path) && identityOf(path).equals(identity);
    }

    private static Object identityOf(Path path) throws IOException {
        return Files.readAttributes(path, BasicFileAttributes.class).fileKey();
    }
}
