package cage.cli.console;

import java.util.Collection;
import java.util.Dictionary;
import java.util.Hashtable;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.function.ToIntFunction;
import org.apache.felix.gogo.jline.Builtin;
import org.apache.felix.gogo.jline.Converters;
import org.apache.felix.gogo.jline.Posix;
import org.apache.felix.gogo.jline.Procedural;
import org.apache.felix.gogo.jline.Shell;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Converter;
import org.apache.felix.service.command.Function;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** Adds Gogo's own commands, and runs a script or else a prompt on the JVM's streams. It returns the exit status. */
@Component(name = "cage.cli.console")
public final class Console implements ToIntFunction<Optional<String>> {
    /** Tells the commands that the session's streams are the JVM's, and holds what they run after a resize. */
    private static final String VARIABLE = ".cage.console";

    private final BundleContext context;
    private final CommandProcessor processor;
    private final Shell shell;

    /** Registers what the activator of Gogo's JLine bundle would. */
    @Activate
    public Console(BundleContext context, @Reference CommandProcessor processor) {
        this.context = context;
        this.processor = processor;
        shell = new Shell(new ShellContext(context), processor);
        context.registerService(
                Converter.class, new Converters(context.getBundle(0).getBundleContext()), null);
        offer(new Builtin(), "format getopt new set tac type jobs fg bg keymap setopt unsetopt history");
        offer(new Procedural(), "each if not throw try until while break continue");
        offer(new Posix(processor), "cat echo grep sort sleep cd pwd ls less watch head tail clear wc date");
        offer(shell, "source help");
    }

    @Override
    public int applyAsInt(Optional<String> script) {
        try {
            return script.isPresent() ? new Script(processor).run(script.get()) : Prompt.run(processor, shell);
        } catch (Exception e) {
            throw new IllegalStateException("the shell failed: " + e, e);
        }
    }

    @SuppressWarnings("JdkObsolete") // The framework takes a Dictionary.
    private void offer(Object commands, String names) {
        Dictionary<String, Object> properties = new Hashtable<>();
        properties.put(CommandProcessor.COMMAND_SCOPE, "gogo");
        properties.put(CommandProcessor.COMMAND_FUNCTION, names.split(" ", -1));
        context.registerService(Object.class, commands, properties);
    }

    /** Gives a session what scripts and the prompt have alike; {@code exit} gets the status of that command. */
    static void prepare(CommandSession session, Collection<Runnable> onResize, IntConsumer exit) {
        session.put(VARIABLE, onResize);
        session.put(Shell.VAR_SCOPE, "cage:gogo:*");
        session.put("exit", (Function) (ignored, arguments) -> {
            exit.accept(arguments.isEmpty() ? 0 : status(String.valueOf(arguments.get(0))));
            return null;
        });
    }

    private static int status(String word) {
        try {
            return Integer.parseInt(word) & 0xff;
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("exit: expected a whole number, not \"" + word + "\"", e);
        }
    }

    private record ShellContext(BundleContext context) implements Shell.Context {
        @Override
        public @Nullable String getProperty(String name) {
            return context.getProperty(name);
        }

        @Override
        public void exit() throws BundleException {
            context.getBundle(0).stop();
        }
    }
}
