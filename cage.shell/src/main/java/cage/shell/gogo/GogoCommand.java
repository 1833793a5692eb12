package cage.shell.gogo;

import cage.shell.Services;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.ChangeDTO;
import cage.shell.dto.ChangeSetDTO;
import cage.shell.dto.OutcomeDTO;
import cage.shell.dto.RootDTO;
import cage.shell.dto.SandboxDTO;
import cage.shell.dto.StatsDTO;
import cage.shell.verbs.Verb;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Function;
import org.jspecify.annotations.Nullable;

/**
 * One command in Gogo. As a {@link Function} it gets the words as they were typed; a method would get {@code 007} as 7.
 */
final class GogoCommand implements Function, GogoHelp {
    static final String SCOPE = "cage";

    private final Verb verb;
    private final Services services;
    private final Executor pumps;
    private final CallingThreads calls;

    GogoCommand(Verb verb, Services services, Executor pumps, CallingThreads calls) {
        this.verb = verb;
        this.services = services;
        this.pumps = pumps;
        this.calls = calls;
    }

    @Override
    public @Nullable Object execute(CommandSession session, List<Object> arguments) {
        PipeStage stage = PipeStage.current();
        VerbCaller caller = new SessionCaller(session, stage, services, pumps);
        calls.enter(stage::isCancelled);
        try {
            return deliver(verb.call(caller, words(arguments)), stage);
        } finally {
            calls.leave();
        }
    }

    /** Spreads lists, which Gogo makes of patterns and braces, as a shell would. */
    private static List<String> words(Collection<?> arguments) {
        List<String> words = new ArrayList<>();
        for (Object argument : arguments) {
            if (argument == null) {
                throw new IllegalArgumentException("argument " + (words.size() + 1) + " is null: is a variable unset?");
            } else if (argument instanceof Collection<?> list) {
                words.addAll(words(list));
            } else if (argument instanceof ChangeSetDTO set) {
                words.add(set.name);
            } else if (argument instanceof ChangeDTO change) {
                words.add(change.path);
            } else if (argument instanceof RootDTO root) {
                words.add(root.digest);
            } else if (argument instanceof StatsDTO stats) {
                words.add(stats.name);
            } else {
                words.add(argument instanceof SandboxDTO sandbox ? sandbox.name : argument.toString());
            }
        }
        return words;
    }

    /**
     * Gogo gives a statement a value or a failing status, never both, and prints a value into a pipe but not into a
     * file. In parentheses the value wins. Elsewhere the output and the status are those of the terminal's command.
     */
    private static @Nullable Object deliver(VerbReply reply, PipeStage stage) {
        Object value = reply.value();
        if (value != null && stage.isCaptured()) {
            return value;
        }
        stage.process().error(reply.status());
        if (value == null || value instanceof OutcomeDTO) {
            return null;
        }
        if (reply.status() == 0 && stage.process().isTty(1)) {
            return value;
        }
        reply.print(stage.out());
        return null;
    }
}
