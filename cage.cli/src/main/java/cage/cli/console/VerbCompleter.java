package cage.cli.console;

import cage.cli.Completion;
import cage.shell.verbs.Verb;
import java.util.List;
import java.util.Optional;
import org.apache.felix.service.command.CommandSession;
import org.jline.builtins.Completers;
import org.jline.reader.Candidate;
import org.jline.reader.Completer;
import org.jline.reader.LineReader;
import org.jline.reader.ParsedLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Completes the options of cage's commands, their values and the names of live sandboxes. Gogo does the rest. */
final class VerbCompleter implements Completer {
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
            }
        } else if (line.word().startsWith("-")) {
            for (OptionSpec option : model.get().options()) {
                candidates.add(new Candidate(option.longestName()));
            }
        } else if (Completion.takesSandbox(model.get())) {
            sandboxes().forEach(name -> candidates.add(new Candidate(name.toString())));
        }
    }

    private List<?> sandboxes() {
        try {
            return session.execute("cage:ps --quiet") instanceof List<?> names ? names : List.of();
        } catch (Exception e) {
            // The commands' bundle has stopped, which the command itself will say.
            return List.of();
        }
    }
}
