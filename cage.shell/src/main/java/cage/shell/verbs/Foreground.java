package cage.shell.verbs;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.SandboxProcess;
import cage.shell.VerbCaller;
import cage.shell.terminal.Keyboard;
import cage.shell.terminal.TerminalModes;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Attends to one command, from before its launch to its end: gives it the caller's streams and terminal, and turns the
 * caller's signals into a graceful stop. A signal during the launch ends a wait for a turn, and else takes effect right after
 * the launch.
 */
final class Foreground implements Closeable {
    private final VerbCaller caller;
    private final Command command;
    private final Duration grace;
    private final boolean hearsCtrlC;
    private final boolean needsKeyboard;
    private final Closeable terminalModes;
    private final Closeable signals;
    private final CompletableFuture<@Nullable SandboxProcess> started = new CompletableFuture<>();
    private final AtomicBoolean stopping = new AtomicBoolean();
    private final Thread launchingThread = Thread.currentThread();
    private boolean interruptedLaunch;

    /** Starts to listen. {@code sharesGroup} says whether the policy leaves the command in this process group. */
    Foreground(VerbCaller caller, Arguments arguments, Command asked, Duration grace, boolean sharesGroup)
            throws IOException {
        this(caller, arguments, asked, grace, sharesGroup, true);
    }

    /** The same for a command whose output may be somebody else's to pass on, and is discarded here. */
    Foreground(
            VerbCaller caller,
            Arguments arguments,
            Command asked,
            Duration grace,
            boolean sharesGroup,
            boolean withOutput)
            throws IOException {
        boolean tty = arguments.has("--tty");
        boolean typedAt = (tty || !sharesGroup) && Keyboard.isAt(caller, 0);
        arguments.require(
                !(tty && typedAt) || Keyboard.isWith(caller),
                "--tty in the background would take the shell's keys: run it in the foreground, or add </dev/null");
        this.needsKeyboard = typedAt && !tty;
        Command.Builder builder = asked.toBuilder()
                .stdin(needsKeyboard ? Redirect.pipe() : redirect(caller, 0))
                .stdout(withOutput ? redirect(caller, 1) : Redirect.discard())
                .stderr(withOutput ? redirect(caller, 2) : Redirect.discard());
        this.caller = caller;
        this.command = (tty ? builder.terminal(caller.terminal()) : builder).build();
        this.grace = grace;
        this.hearsCtrlC = sharesGroup && !tty;
        this.terminalModes = tty && caller.inheritable(0) && caller.isTerminal(0) ? TerminalModes.save() : () -> {};
        this.signals = caller.listen(this::onSignal);
    }

    static OptionSpec ttyOption() {
        return Arguments.flag("--tty", "Gives the command a terminal of its own, with job control.");
    }

    /** Returns what to launch. */
    Command command() {
        return command;
    }

    /** Waits until the command has ended and its output is delivered. An interrupt stops it, and a second kills it. */
    Outcome await(SandboxProcess process) throws IOException, InterruptedException {
        endLaunch(process);
        try (terminalModes;
                Closeable relay = caller.relay(process, command)) {
            try (Closeable keyboard = needsKeyboard ? Keyboard.connect(caller, process.getOutputStream()) : () -> {}) {
                return process.await();
            } catch (InterruptedException e) {
                return process.stop(grace);
            }
        }
    }

    private static Redirect redirect(VerbCaller caller, int stream) {
        return caller.inheritable(stream) ? Redirect.inherit() : Redirect.pipe();
    }

    private void onSignal(VerbCaller.Signal signal) {
        boolean launching = signal != VerbCaller.Signal.RESIZE && interruptLaunch();
        SandboxProcess process = started.join();
        if (process == null) {
            return;
        }
        if (signal == VerbCaller.Signal.RESIZE) {
            command.terminal().ifPresent(first -> process.resize(caller.terminal()));
        } else if (signal == VerbCaller.Signal.STOP || launching || !hearsCtrlC) {
            stop(process);
        }
    }

    /** Returns whether the launch is still under way. */
    private synchronized boolean interruptLaunch() {
        if (started.isDone()) {
            return false;
        }
        interruptedLaunch = true;
        launchingThread.interrupt();
        return true;
    }

    /** Takes back an interrupt that the launch did not heed: the signal's own thread stops the command. */
    private synchronized void endLaunch(@Nullable SandboxProcess process) {
        if (started.complete(process) && interruptedLaunch) {
            Thread.interrupted();
        }
    }

    private void stop(SandboxProcess process) {
        if (stopping.getAndSet(true)) {
            return;
        }
        try {
            process.stop(grace);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() throws IOException {
        endLaunch(null);
        try (signals) {
            terminalModes.close();
        }
    }
}
