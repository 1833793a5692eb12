package cage.cli.console;

import cage.api.Text;
import cage.cli.Completion;
import cage.shell.verbs.Verb;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.felix.service.command.CommandSession;
import org.jline.builtins.Completers;
import org.jline.reader.Candidate;
import org.jline.reader.Completer;
import org.jline.reader.LineReader;
import org.jline.reader.ParsedLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Completes the options of cage's commands, their values and the names of sandboxes, sets and images. Gogo does the rest. */
final class VerbCompleter implements Completer {
    /** Gogo evaluates no part of such a word. */
    private static final Pattern SET = Pattern.compile("\\w[\\w.-]*");

    private final CommandSession session;
    private final Completer gogo;

    VerbCompleter(CommandSession session, Completer gogo) {
        this.session = session;
        this.gogo = gogo;
    }

    @Override
    public void complete(LineReader reader, ParsedLine line, List<Candidate> candidates) {
        String command = line.wordIndex() == 0 ? "" : line.words().get(0).replaceFirst("^cage:", "");
        Optional<CommandSpec> model = Verb.all().stream()
                .filter(verb -> command.equals(verb.name()))
                .map(Verb::model)
                .findFirst();
        if (model.isEmpty()) {
            gogo.complete(reader, line, candidates);
            return;
        }
        OptionSpec before = model.get().optionsMap().get(line.words().get(line.wordIndex() - 1));
        if (before != null && !before.typeInfo().isBoolean()) {
            Completion.choices(before).forEach(choice -> candidates.add(new Candidate(choice)));
            if (Completion.takesPath(before)) {
                new Completers.FilesCompleter(session.currentDir()).complete(reader, line, candidates);
            } else if (Completion.takesImage(before)) {
                offer("cage:cache --quiet", candidates);
            } else if (Completion.takesCheckpoint(before)
                    && SET.matcher(line.words().get(1)).matches()) {
                offer("cage:changes " + line.words().get(1) + " --checkpoints", candidates);
            }
        } else if (line.word().startsWith("-")) {
            for (OptionSpec option : model.get().options()) {
                candidates.add(new Candidate(option.longestName()));
            }
        } else if (Completion.takesSandbox(model.get())) {
            offer("cage:ps " + Completion.sandboxListing(model.get()), candidates);
        } else if (Completion.takesImage(model.get())) {
            offer("cage:cache --quiet", candidates);
        } else if (Completion.takesSet(model.get()) && line.wordIndex() == 1) {
            offer("cage:changes --quiet", candidates);
        }
    }

    private void offer(String command, List<Candidate> candidates) {
        try {
            if (session.execute(command) instanceof List<?> words) {
                words.forEach(word -> candidates.add(new Candidate(Text.printable(word.toString()))));
            }
        } catch (Exception e) {
            // The commands' bundle has stopped, which the command itself will say.
        }
    }
}
