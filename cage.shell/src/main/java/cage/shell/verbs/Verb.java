package cage.shell.verbs;

import cage.api.CommandNotExecutableException;
import cage.api.CommandNotFoundException;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** One command: its options, its help and its work. Instances hold no state. */
public abstract class Verb {
    private final String name;
    private final String synopsis;
    private final String summary;

    /** Creates one; the synopsis is what follows the name in a usage line. */
    protected Verb(String name, String synopsis, String summary) {
        this.name = name;
        this.synopsis = synopsis;
        this.summary = summary;
    }

    /** Returns the commands that every face has, in the order of the manual. */
    public static List<Verb> all() {
        return List.of(
                new RunVerb(),
                new PsVerb(),
                new StatsVerb(),
                new InspectVerb(),
                new WaitVerb(),
                new KillVerb(),
                new ExecVerb(),
                new BackendsVerb(),
                new DoctorVerb(),
                new PullVerb(),
                new CacheVerb(),
                new ChangesVerb());
    }

    /** Returns the word that calls it. */
    public final String name() {
        return name;
    }

    /** Returns what follows the name in a usage line. */
    public final String synopsis() {
        return synopsis;
    }

    /** Returns one sentence on what it does. */
    public final String summary() {
        return summary;
    }

    /** Builds a new model of its options and parameters. Parsing, help, completion and the man page all read this. */
    public final CommandSpec model() {
        CommandSpec model = CommandSpec.create().name(name).interpolateVariables(false);
        model.parser().expandAtFiles(false).trimQuotes(false).overwrittenOptionsAllowed(true);
        model.usageMessage().description(summary).sortOptions(false).width(100).longOptionsMaxWidth(36);
        define(model);
        return model.addOption(OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Shows this help.")
                .build());
    }

    /** Runs it with the words that followed its name. A failure is one line on the caller's stderr, and a status. */
    public final VerbReply call(VerbCaller caller, List<String> words) {
        try {
            CommandLine parser = new CommandLine(model());
            ParseResult parsed = parser.parseArgs(words.toArray(new String[0]));
            if (parsed.isUsageHelpRequested()) {
                parser.getCommandSpec().usageMessage().customSynopsis(caller.prefix() + name + " " + synopsis);
                return VerbReply.of(
                        parser.getUsageMessage(CommandLine.Help.Ansi.OFF).stripTrailing());
            }
            return execute(new Arguments(parsed), caller);
        } catch (ParameterException e) {
            String help = caller.prefix() + name + " --help";
            return Messages.fail(caller, VerbReply.FAILURE, Misuse.describe(e) + "; see " + help);
        } catch (CommandNotFoundException e) {
            return Messages.fail(caller, VerbReply.NOT_FOUND, e);
        } catch (CommandNotExecutableException e) {
            return Messages.fail(caller, VerbReply.NOT_EXECUTABLE, e);
        } catch (IOException | RuntimeException e) {
            return Messages.fail(caller, VerbReply.FAILURE, e);
        } catch (InterruptedException e) {
            // The interrupt asked for this command's end, which this is.
            return new VerbReply(VerbReply.INTERRUPTED, null);
        }
    }

    /** Adds its options and parameters. */
    protected abstract void define(CommandSpec model);

    /** Does the work. An {@link IllegalArgumentException} refuses the arguments. */
    protected abstract VerbReply execute(Arguments arguments, VerbCaller caller)
            throws IOException, InterruptedException;
}
