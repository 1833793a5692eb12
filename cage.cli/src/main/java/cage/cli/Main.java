package cage.cli;

import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.OutcomeDTO;
import cage.shell.verbs.Verb;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The {@code cage} command. */
public final class Main {
    private static final List<String> HELP = List.of("help", "--help", "-h");

    private Main() {}

    /** Runs one command and exits with its status. */
    public static void main(String[] arguments) {
        ClassPathServices services = new ClassPathServices();
        ProcessCaller caller = new ProcessCaller(services);
        VerbReply reply;
        try (services) {
            Distribution.useReadyLibraries();
            Logging.configure(System.getenv(Logging.VARIABLE));
            ProxyVariables.honour(System.getProperties());
            reply = dispatch(caller, ExactArguments.of(arguments));
        } catch (IOException | IllegalArgumentException e) {
            reply = Messages.fail(caller, VerbReply.FAILURE, String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            // The JVM's own status would be 1, which a caller would take for the command's.
            e.printStackTrace(caller.err());
            reply = new VerbReply(VerbReply.FAILURE, null);
        }
        if (reply.value() instanceof OutcomeDTO outcome) {
            caller.passOnInterrupt(outcome);
        }
        int status = show(caller, reply);
        caller.passOnSignal(reply);
        System.exit(status);
    }

    static List<Verb> verbs() {
        List<Verb> verbs = new ArrayList<>(Verb.all());
        verbs.add(new ShellVerb());
        return verbs;
    }

    static VerbReply dispatch(VerbCaller caller, List<String> words) {
        if (words.isEmpty()) {
            caller.err().println(overview());
            return new VerbReply(VerbReply.FAILURE, null);
        }
        String first = words.get(0);
        List<String> rest = words.subList(1, words.size());
        for (Verb verb : verbs()) {
            if (verb.name().equals(first)) {
                return verb.call(caller, rest);
            }
        }
        if (HELP.contains(first)) {
            return rest.isEmpty() || HELP.contains(rest.get(0))
                    ? new VerbReply(0, overview())
                    : dispatch(caller, List.of(rest.get(0), "--help"));
        }
        return first.equals("--version")
                ? new VerbReply(0, "cage " + version())
                : Messages.fail(caller, VerbReply.FAILURE, "unknown command \"" + first + "\"; see cage --help");
    }

    static String version() {
        return Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    /** Prints the reply's value and returns the exit status. An outcome is told by the status alone. */
    private static int show(VerbCaller caller, VerbReply reply) {
        Object value = reply.value();
        if (value == null || value instanceof OutcomeDTO) {
            return reply.status();
        }
        reply.print(caller.out());
        return caller.out().checkError()
                ? Messages.fail(caller, VerbReply.FAILURE, "cannot write to stdout")
                        .status()
                : reply.status();
    }

    private static String overview() {
        StringBuilder text = new StringBuilder("Usage: cage COMMAND [ARGUMENTS]\n");
        text.append("Runs untrusted programs in Linux sandboxes.\n\n");
        verbs().forEach(verb -> text.append(String.format("  %-10s%s\n", verb.name(), verb.summary())));
        return text + "\ncage COMMAND --help shows a command's options, and cage --version the version.";
    }
}
