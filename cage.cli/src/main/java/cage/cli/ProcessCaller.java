package cage.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Command;
import cage.api.SandboxProcess;
import cage.api.Terminal;
import cage.shell.Messages;
import cage.shell.OwnStreams;
import cage.shell.Services;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.OutcomeDTO;
import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** This process as the caller of a command. */
final class ProcessCaller implements VerbCaller {
    private static final int SIGINT = 2;

    private final CountDownLatch interrupted = new CountDownLatch(1);
    private final AtomicReference<@Nullable String> putOff = new AtomicReference<>();
    private final PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    private final PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);

    private final Services services;
    private volatile @Nullable String heard;

    ProcessCaller(Services services) {
        this.services = services;
    }

    @Override
    public String prefix() {
        return "cage ";
    }

    @Override
    public Services services() {
        return services;
    }

    @Override
    public Path directory() throws IOException {
        // The JVM's own idea of it has passed through the locale.
        return Path.of("/proc/self/cwd").toRealPath();
    }

    @Override
    public PrintStream out() {
        return out;
    }

    @Override
    public PrintStream err() {
        return err;
    }

    @Override
    public boolean inheritable(int stream) {
        return true;
    }

    @Override
    public Closeable relay(SandboxProcess process, Command command) {
        return () -> {};
    }

    @Override
    public boolean sharesProcessGroup() {
        return true;
    }

    @Override
    public boolean isTerminal(int stream) {
        return OwnStreams.isTerminal(stream);
    }

    @Override
    public Terminal terminal() {
        return Terminal.inherit();
    }

    @Override
    public Closeable listen(Consumer<Signal> listener) {
        SignalHandlers.handle("INT", () -> {
            heard = "INT";
            interrupted.countDown();
            listener.accept(Signal.INTERRUPT);
        });
        for (String name : List.of("TERM", "HUP")) {
            SignalHandlers.handle(name, () -> {
                heard = name;
                listener.accept(Signal.STOP);
            });
        }
        SignalHandlers.handle("WINCH", () -> listener.accept(Signal.RESIZE));
        // The handlers stay: the process is about to exit, and a late signal must not replace the command's status.
        return () -> {};
    }

    @Override
    public Closeable interruptOnSignal() {
        Thread thread = Thread.currentThread();
        List<Runnable> undo = new ArrayList<>();
        for (String name : List.of("INT", "TERM", "HUP")) {
            undo.add(SignalHandlers.handle(name, () -> {
                if (putOff.compareAndSet(null, name)) {
                    thread.interrupt();
                } else {
                    dieOf(name); // Whoever sends a second will not wait.
                }
            }));
        }
        return () -> undo.forEach(Runnable::run);
    }

    /** Dies of the signal that {@link #interruptOnSignal} put off, or of one that left a command without an outcome. */
    void passOnSignal(VerbReply reply) {
        boolean cutShort = reply.status() == VerbReply.INTERRUPTED && reply.value() == null;
        String name = cutShort && heard != null ? heard : putOff.get();
        if (name != null) {
            dieOf(name);
        }
    }

    /**
     * Dies of SIGINT if Ctrl-C ended the command, because bash abandons a script only when its child does. A command
     * that signals itself cannot cause this.
     */
    void passOnInterrupt(OutcomeDTO outcome) {
        if (outcome.signal == null || outcome.limit != null || outcome.outputLost) {
            return;
        }
        try {
            // Both get the terminal's signal at once, and the handler's thread may be the slower.
            if (interrupted.await(outcome.signal == SIGINT ? 100 : 0, TimeUnit.MILLISECONDS)) {
                dieOf("INT");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void dieOf(String signal) {
        try {
            SignalHandlers.dieOf(signal);
        } catch (IOException | InterruptedException e) {
            Messages.say(this, "cannot pass SIG" + signal + " on: " + e.getMessage());
        }
    }
}
