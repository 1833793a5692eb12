package cage.shell.gogo;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxProcess;
import cage.api.Terminal;
import cage.shell.OwnStreams;
import cage.shell.Services;
import cage.shell.VerbCaller;
import java.io.Closeable;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Collection;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.apache.felix.service.command.CommandSession;

/** A Gogo session as the caller of a command. */
final class SessionCaller implements VerbCaller {
    /**
     * The variable by which a session says that its streams are the JVM's own. It holds a thread-safe collection of
     * {@link Runnable}, all of which the session runs when its terminal is resized.
     */
    private static final String CONSOLE = ".cage.console";

    private final CommandSession session;
    private final PipeStage stage;
    private final Services services;
    private final Executor pumps;
    private final boolean[] inheritable = new boolean[3];

    SessionCaller(CommandSession session, PipeStage stage, Services services, Executor pumps) {
        this.session = session;
        this.stage = stage;
        this.services = services;
        this.pumps = pumps;
        if (session.get(CONSOLE) != null) {
            inheritable[0] = stage.isConsole(0) && stage.isInForeground();
            inheritable[1] = stage.isConsole(1);
            // Gogo cannot tell 2>&1 from no redirection, and its own stream is right for both.
            inheritable[2] = stage.isConsole(2)
                    && !stage.process().job().command().toString().contains(">&");
        }
    }

    @Override
    public String prefix() {
        return GogoCommand.SCOPE + ":";
    }

    @Override
    public Services services() {
        return services;
    }

    @Override
    public Path directory() {
        return session.currentDir().toAbsolutePath();
    }

    @Override
    public PrintStream out() {
        return stage.out();
    }

    @Override
    public PrintStream err() {
        return stage.err();
    }

    @Override
    public boolean inheritable(int stream) {
        return inheritable[stream];
    }

    @Override
    public Closeable relay(SandboxProcess process, Command command) {
        SessionRelay relay = new SessionRelay(pumps);
        if (!inheritable[0]) {
            relay.input(input(command), process.getOutputStream());
        }
        // The stage's own streams report a reader that is gone; the wrappers around them would not.
        if (command.stdout().kind().equals(Redirect.Kind.PIPE)) {
            relay.output(process.getInputStream(), stage.process().out());
        }
        if (command.stderr().kind().equals(Redirect.Kind.PIPE)) {
            relay.output(process.getErrorStream(), stage.process().err());
        }
        return relay;
    }

    /**
     * A read that is pending on the session's keyboard may take the next line from the shell, and ending it through
     * Gogo's stream would close the session. So only a command with a terminal reads it, and does so directly.
     */
    private InputStream input(Command command) {
        if (!stage.process().isTty(0)) {
            return stage.process().in();
        }
        boolean typed = command.terminal().isPresent() && stage.isConsole(0) && stage.isInForeground();
        return typed ? session.getKeyboard() : InputStream.nullInputStream();
    }

    /** Gogo does its own job control, and the JVM's terminal may not be the session's. */
    @Override
    public boolean sharesProcessGroup() {
        return false;
    }

    @Override
    public boolean isTerminal(int stream) {
        return inheritable[stream] && OwnStreams.isTerminal(stream);
    }

    @Override
    public boolean takesValue() {
        return stage.isCaptured();
    }

    @Override
    public boolean formatsValues() {
        return true;
    }

    @Override
    public boolean isInForeground() {
        return stage.isInForeground();
    }

    @Override
    public Terminal terminal() {
        boolean known = session.get(CONSOLE) == null && size("COLUMNS") > 0 && size("LINES") > 0;
        return known ? Terminal.of(size("COLUMNS"), size("LINES")) : Terminal.inherit();
    }

    private int size(String variable) {
        return session.get(variable) instanceof Integer size ? size : 0;
    }

    @Override
    @SuppressWarnings("unchecked") // A session's variables have no types.
    public Closeable listen(Consumer<Signal> listener) {
        Collection<Runnable> onResize = (Collection<Runnable>) session.get(CONSOLE);
        if (onResize == null) {
            return () -> {};
        }
        Runnable resize = () -> listener.accept(Signal.RESIZE);
        onResize.add(resize);
        return () -> onResize.remove(resize);
    }
}
