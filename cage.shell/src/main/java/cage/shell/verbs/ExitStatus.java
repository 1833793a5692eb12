package cage.shell.verbs;

import cage.api.Limit;
import cage.api.Outcome;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Turns an outcome into an exit status, and into a line on stderr where the status alone would be a riddle. */
final class ExitStatus {
    private static final int SIGSYS = 31;

    private ExitStatus() {}

    static int status(Outcome outcome) {
        if (outcome.limit().equals(Optional.of(Limit.TIMEOUT))) {
            return VerbReply.TIMEOUT;
        }
        return outcome.outputLost() ? VerbReply.FAILURE : outcome.exitValue();
    }

    /** Explains the end; {@code options} gives the values of the limits, where they are known. */
    static void explain(VerbCaller caller, Outcome outcome, Map<String, List<String>> options) {
        if (outcome.outputLost()) {
            Messages.say(caller, "output was lost, because its file could take no more; is the disk full?");
        }
        if (outcome.processLimitMet() && !outcome.succeeded()) {
            Messages.say(
                    caller,
                    "a process or thread could not start, because of the limit " + option("processes", options));
        }
        if (outcome.limit().equals(Optional.of(Limit.REPLACED_PATH))) {
            Messages.say(
                    caller,
                    "the sandbox was ended, because the host removed, replaced or renamed a hidden or protected path,"
                            + " which the command could then reach; in a --cow folder only the rename of a folder does that");
        } else if (outcome.limit().isPresent()) {
            Limit limit = outcome.limit().get();
            boolean ended = outcome.signal().isPresent() || limit.equals(Limit.TIMEOUT);
            Messages.say(
                    caller,
                    "the command " + (ended ? "was ended by" : "went past") + " its limit "
                            + option(limit.name(), options));
        } else if (outcome.signal().orElse(0) == SIGSYS) {
            Messages.say(
                    caller,
                    "the command died of SIGSYS, most likely for a calling convention that is not supported;"
                            + " if it is a 32-bit program, use a 64-bit build");
        }
    }

    private static String option(String name, Map<String, List<String>> options) {
        return "--" + name
                + (options.containsKey(name) ? " " + options.get(name).get(0) : "");
    }
}
