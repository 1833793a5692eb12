package cage.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.felix.gogo.jline.Shell;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Function;
import org.jline.reader.LineReader;
import org.jline.reader.impl.LineReaderImpl;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;

/** Gogo's interactive loop on the JVM's terminal, with line editing, history and completion. */
final class Prompt {
    private Prompt() {}

    static int run(CommandProcessor processor, Shell shell) throws Exception {
        try (Terminal terminal = TerminalBuilder.builder()
                        .name("cage")
                        .system(true)
                        .dumb(true)
                        .encoding(UTF_8)
                        .nativeSignals(true)
                        .signalHandler(Terminal.SignalHandler.SIG_IGN)
                        .build();
                CommandSession session =
                        processor.createSession(terminal.input(), terminal.output(), terminal.output())) {
            List<Runnable> onResize = new CopyOnWriteArrayList<>();
            terminal.handle(Terminal.Signal.WINCH, signal -> onResize.forEach(Runnable::run));
            AtomicInteger status = new AtomicInteger();
            Console.prepare(session, onResize, asked -> {
                status.set(asked);
                shell.stop();
            });
            session.put(Shell.VAR_TERMINAL, terminal);
            session.put(Shell.VAR_PROMPT, "cage> ");
            // The profile calls this, once the line reader exists.
            session.put("__complete_cage", (Function) (ignored, arguments) -> {
                LineReaderImpl reader = (LineReaderImpl) Shell.getReader(session);
                reader.setCompleter(new VerbCompleter(session, reader.getCompleter()));
                // A ! in a command's arguments is text.
                reader.setOpt(LineReader.Option.DISABLE_EVENT_EXPANSION);
                return null;
            });
            // The history stays in memory: lines may hold the values of variables.
            shell.gosh(session, new String[] {"--login", "--noshutdown", "--nohistory"});
            return status.get();
        }
    }
}
