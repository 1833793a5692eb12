package cage.core.host;

import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import cage.core.spi.Errno;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.CodeSource;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The native files that ship in the jars, as files that can be executed.
 *
 * <p>Ready files are used where they lie: in the folder that {@code cage.native.dir} names, or in {@code native/ARCH}
 * beside the jar. Otherwise they are unpacked into a new private folder under {@code cage.tmpdir}, by default
 * {@code java.io.tmpdir}, which {@link #close()} removes again: a program or library in use needs no name.
 */
public final class NativeFiles implements Closeable {
    private static final int BUSY_TRIES = 50;
    private static final long BUSY_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    private final String architecture;
    private final Deque<Path> created = new ArrayDeque<>();

    /** Creates one for this machine. */
    public NativeFiles() throws SandboxException {
        architecture = Host.current().architecture().folder();
    }

    /** Returns the init, which a driver copies into memory. */
    public Path init() throws IOException {
        return file(NativeFiles.class, "/cage/core/native/", "cage-init");
    }

    /** Returns a file that is the resource {@code folder/ARCH/name} of a class's jar. */
    public Path file(Class<?> owner, String folder, String name) throws IOException {
        try (InputStream in = owner.getResourceAsStream(folder + architecture + "/" + name)) {
            if (in == null) {
                throw new SandboxUnavailableException(
                        "this build of cage has no " + name + " for " + architecture + "; build cage on this machine");
            }
            return file(owner, name, in.readAllBytes());
        }
    }

    /** Returns a file with that content, which may lie ready beside a class's jar. */
    public Path file(Class<?> owner, String name, byte[] content) throws IOException {
        String named = System.getProperty(SystemProperties.NATIVE_DIR);
        if (named != null) {
            Path ready = Path.of(named, name).toAbsolutePath();
            if (!isReady(ready, content)) {
                throw new SandboxUnavailableException(
                        SystemProperties.NATIVE_DIR + " has no executable " + name + " of this build of cage at "
                                + ready + "; copy it from the distribution's lib/native/" + architecture);
            }
            return ready;
        }
        Optional<Path> beside = jarOf(owner)
                .map(jar -> jar.resolveSibling("native").resolve(architecture).resolve(name));
        return beside.isPresent() && isReady(beside.get(), content) ? beside.get() : unpack(name, content);
    }

    /** Returns a new file with that content, whether or not one lies ready. */
    public Path unpack(String name, byte[] content) throws IOException {
        Path parent = SystemProperties.temporaryFolder().toAbsolutePath();
        String remedy = "; set the system property " + SystemProperties.TMPDIR
                + " to a writable folder that allows programs, or " + SystemProperties.NATIVE_DIR
                + " to a copy of the distribution's lib/native/" + architecture;
        Path file;
        try {
            if (created.isEmpty()) {
                // Creating it fails if the name is taken, so the name need not be secret.
                Path folder = parent.resolve(
                        "cage-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
                created.add(Files.createDirectory(
                        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"))));
            }
            file = created.getFirst().resolve(name);
            created.add(file);
            Files.deleteIfExists(file);
            try (OutputStream out = new FileOutputStream(file.toFile())) {
                out.write(content);
            }
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("r-x------"));
        } catch (IOException e) {
            throw new SandboxUnavailableException(
                    "cannot unpack " + name + " in " + parent + " (" + e + ")" + remedy, e);
        }
        if (!Files.isExecutable(file)) {
            throw new SandboxUnavailableException(
                    "cannot run " + name + " from " + parent + ", which is mounted noexec" + remedy);
        }
        return file;
    }

    /** Starts one of these files. A fork on another thread may still hold a freshly unpacked one open for writing. */
    public static Process start(ProcessBuilder builder, String name) throws IOException {
        for (int tries = 1; ; tries++) {
            try {
                return builder.start();
            } catch (OutOfMemoryError e) {
                // The JDK has lost the process by then. It idles until the JVM exits.
                throw Threads.refused("that waits for " + name, e);
            } catch (IOException e) {
                if (failedWith(e, Errno.EAGAIN)) {
                    throw new IOException(
                            "cannot start " + name
                                    + ": a limit on processes is used up (ulimit -u or a cgroup's pids.max)",
                            e);
                }
                if (tries == BUSY_TRIES || !failedWith(e, Errno.ETXTBSY)) {
                    throw e;
                }
                LockSupport.parkNanos(tries * BUSY_NANOS);
            }
        }
    }

    /** Removes what was unpacked. */
    @Override
    public void close() throws IOException {
        while (!created.isEmpty()) {
            Files.deleteIfExists(created.removeLast());
        }
    }

    private static boolean failedWith(IOException e, int errno) {
        return String.valueOf(e.getMessage()).matches("(?s).*error[=:] ?" + errno + "\\b.*");
    }

    private static boolean isReady(Path file, byte[] content) throws IOException {
        if (!Files.isExecutable(file)) {
            return false;
        }
        try (InputStream in = new FileInputStream(file.toFile())) {
            return Arrays.equals(in.readAllBytes(), content);
        }
    }

    private static Optional<Path> jarOf(Class<?> owner) {
        CodeSource source = owner.getProtectionDomain().getCodeSource();
        URL location = source == null ? null : source.getLocation();
        try {
            boolean local = location != null && location.getProtocol().equals("file");
            return local && location != null ? Optional.of(Path.of(location.toURI())) : Optional.empty();
        } catch (URISyntaxException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
