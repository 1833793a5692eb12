package cage.backend.jnr.impl;

import cage.api.SandboxUnavailableException;
import cage.backend.jnr.ffi.impl.Shim;
import cage.core.host.NativeFiles;
import cage.core.host.PidNamespace;
import cage.core.host.SystemProperties;
import cage.core.spi.Channel;
import cage.core.spi.Driver;
import cage.core.spi.DriverFailures;
import cage.core.spi.Errno;
import cage.core.spi.HeldPipe;
import cage.core.spi.Peer;
import cage.core.spi.ProcessId;
import cage.core.spi.StreamSource;
import cage.core.spi.SystemCallException;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;
import jnr.ffi.LibraryLoader;
import org.jspecify.annotations.Nullable;

/** Makes each system call in the JVM. */
final class JnrDriver implements Driver {
    private static final String JFFI_FOLDER_PROPERTY = "jffi.extract.dir";
    private static final Duration TIME_FOR_STAGES = Duration.ofSeconds(2);

    private static @Nullable Shim loadedShim;

    private final Shim shim;
    private final Descriptor init;
    private final Pidfd jvm;
    private final EpollLoop loop;
    private final Anchors anchors;
    private final Map<JnrChannel, CompletableFuture<Void>> stages = new ConcurrentHashMap<>();

    /** There the inits are made the JVM's children, so that they do not depend on PID 1 to collect them. */
    private final boolean inContainer;

    private JnrDriver(Shim shim, Descriptor init, Pidfd jvm, boolean inContainer, EpollLoop loop) {
        this.shim = shim;
        this.init = init;
        this.jvm = jvm;
        this.inContainer = inContainer;
        this.loop = loop;
        anchors = new Anchors(loop);
    }

    static Driver open() throws IOException {
        List<Closeable> opened = new ArrayList<>();
        try (NativeFiles files = new NativeFiles()) {
            Shim shim = loadShim(files);
            Descriptor init = InitImage.load(files.init());
            opened.add(init);
            Pidfd jvm = Pidfd.ofThisJvm();
            opened.add(jvm);
            return new JnrDriver(shim, init, jvm, PidNamespace.isNested(), new EpollLoop());
        } catch (IOException e) {
            for (Closeable resource : opened) {
                resource.close();
            }
            throw e;
        }
    }

    /** A library cannot be unloaded before its class loader is, so each loader takes only one copy. */
    private static synchronized Shim loadShim(NativeFiles files) throws IOException {
        if (loadedShim == null) {
            Path library = files.file(JnrDriver.class, "/cage/backend/jnr/native/", "libcage-spawn.so");
            if (System.getProperty("cage.tmpdir") != null && System.getProperty(JFFI_FOLDER_PROPERTY) == null) {
                System.setProperty(
                        JFFI_FOLDER_PROPERTY, SystemProperties.temporaryFolder().toString());
            }
            try {
                loadedShim = LibraryLoader.create(Shim.class).failImmediately().load(library.toString());
            } catch (LinkageError e) {
                throw new SandboxUnavailableException(
                        "JNR cannot load its native library ("
                                + String.valueOf(e.getMessage())
                                        .lines()
                                        .findFirst()
                                        .orElse("") + "); if the temporary folder is read-only or"
                                + " noexec, set the system property cage.tmpdir to another, or use the backend helper",
                        e);
            }
        }
        return loadedShim;
    }

    @Override
    public Channel spawn(List<StreamSource> streams) throws IOException {
        try (Ends ends = new Ends()) {
            ends.open(streams);
            int[] fds = {
                ends.far(0),
                ends.far(1),
                ends.far(2),
                ends.far(Ends.CHANNEL),
                jvm.descriptor().number()
            };
            int[] pidfd = {-1};
            int error = shim.cage_spawn(init.number(), fds, inContainer ? 1 : 0, pidfd);
            if (error != 0) {
                if (pidfd[0] >= 0) {
                    try (Pidfd stage = new Pidfd(pidfd[0])) {
                        stage.descriptor().awaitReadable(Threads.PATIENCE);
                        stage.collect();
                    }
                }
                reportFailure(ends, DriverFailures.ofSpawn(-error));
            }
            JnrChannel channel = new JnrChannel(loop, anchors, ends);
            if (error == 0) {
                CompletableFuture<Void> gone = channel.follow(new Pidfd(pidfd[0]));
                stages.put(channel, gone);
                var unused = gone.thenRun(() -> stages.remove(channel));
            }
            return channel;
        }
    }

    @Override
    public Channel enter(ProcessId process, List<StreamSource> streams) throws IOException {
        try (Ends ends = new Ends()) {
            ends.open(streams);
            int error = through(
                    process,
                    pidfd -> JnrDoor.knock(pidfd, ends, jvm.descriptor().number()));
            if (error != 0) {
                reportFailure(ends, DriverFailures.ofEnter(-error));
            }
            return new JnrChannel(loop, anchors, ends);
        }
    }

    @Override
    public HeldPipe openPipe() throws IOException {
        int[] ends = new int[2];
        Linux.call("create a pipe", () -> Linux.C.pipe2(ends, Linux.O_CLOEXEC));
        Linux.C.close(ends[1]);
        return new HeldPipe(Path.of("/proc/self/fd/" + ends[0]), new Descriptor(ends[0]));
    }

    @Override
    public void signal(ProcessId process, int signal) throws IOException {
        int result = through(process, pidfd -> (int) pidfd.signal(signal));
        if (result != 0 && result != -Errno.ESRCH) {
            throw new SystemCallException("signal process " + process.pid(), -result);
        }
    }

    @Override
    public boolean awaitExit(ProcessId process, Duration timeout) throws IOException {
        try (Pidfd pidfd = Pidfd.open(process)) {
            return pidfd == null || pidfd.descriptor().awaitReadable(timeout);
        }
    }

    @Override
    public Peer dial(String address) throws IOException {
        return new JnrPeer(address);
    }

    @Override
    public boolean hasChildren() {
        return !anchors.isEmpty();
    }

    @Override
    public void close() {
        // On a busy host a stage can exit after its sandbox has ended, and only the loop collects it.
        Threads.await(CompletableFuture.allOf(stages.values().toArray(new CompletableFuture<?>[0])), TIME_FOR_STAGES);
        loop.close();
        jvm.close();
        init.close();
        anchors.close();
    }

    /** Makes a call that returns 0 or minus errno, on a channel's pidfd if that is still open, else on a new one. */
    private int through(ProcessId process, ToIntFunction<Pidfd> call) throws IOException {
        Pidfd held = anchors.get(process);
        if (held != null && call.applyAsInt(held) == 0) {
            return 0;
        }
        try (Pidfd pidfd = Pidfd.open(process)) {
            return pidfd == null ? -Errno.ESRCH : call.applyAsInt(pidfd);
        }
    }

    private static void reportFailure(Ends ends, byte[] frame) throws IOException {
        Linux.call(
                "report a failure",
                () -> Linux.C.send(ends.far(Ends.CHANNEL), frame, frame.length, Linux.MSG_NOSIGNAL));
    }
}
