package cage.api;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** How an {@link Examination} reads. */
final class ExaminationText {
    private static final int LONGEST_SUBJECT = 300;

    private final List<String> lines = new ArrayList<>();
    private final Examination examination;

    private ExaminationText(Examination examination) {
        this.examination = examination;
    }

    static String of(Examination examination) {
        return new ExaminationText(examination).write();
    }

    /** Quotes what has blanks, so that a name cannot pass for the report's own words. */
    static String shown(String subject) {
        String text = Text.printable(
                subject.length() > LONGEST_SUBJECT ? subject.substring(0, LONGEST_SUBJECT) + "..." : subject);
        return text.chars().allMatch(c -> c > ' ' && c < 0x7f && c != '"')
                ? text
                : '"' + text.replace("\"", "\\\"") + '"';
    }

    static List<String> profile(List<Suggestion> suggestions) {
        Map<PolicyOption, List<String>> values = new LinkedHashMap<>();
        for (Suggestion suggestion : suggestions) {
            values.computeIfAbsent(suggestion.option(), option -> new ArrayList<>())
                    .add(Quoting.forToml(suggestion.value()));
        }
        List<String> lines = new ArrayList<>();
        values.forEach((option, all) -> lines.add(
                option + " = " + (option.repeatable() ? "[" + String.join(", ", all) + "]" : all.get(all.size() - 1))));
        return List.copyOf(lines);
    }

    private String write() {
        lines.add(examination
                .result()
                .map(result -> result.outcome().succeeded()
                        ? "The command succeeded."
                        : "The command failed: " + ending(result.outcome()) + ".")
                .orElseGet(() -> "The command could not start: "
                        + examination.startFailure().orElseThrow()));
        List<Finding> plain = those(finding -> !finding.minor() && !finding.withheld());
        List<Finding> withheld = those(finding -> !finding.minor() && finding.withheld());
        List<Finding> minor = those(Finding::minor);
        boolean explained = !plain.isEmpty() || !withheld.isEmpty();
        if (!explained && examination.gaps().isEmpty()) {
            lines.add("It met nothing in the sandbox that is likely to matter.");
        }
        list("It met:", plain);
        list("It also asked for what is too much to suggest:", withheld);
        if (!explained && !examination.succeeded()) {
            list("Programs usually do without these:", minor);
        } else if (!minor.isEmpty()) {
            heading("Programs usually do without these:");
            lines.add("  " + minor.stream().map(found -> shown(found.subject())).collect(Collectors.joining(", ")));
        }
        if (!examination.gaps().isEmpty()) {
            heading("Not in this report:");
            examination.gaps().forEach(gap -> lines.add("  " + gap));
        }
        suggest(examination.suggestions());
        return lines.stream().map(Text::printable).collect(Collectors.joining("\n"));
    }

    private static String ending(Outcome outcome) {
        if (outcome.limit().filter(Limit.REPLACED_PATH::equals).isPresent()) {
            return "the host replaced a hidden or protected path";
        }
        if (outcome.limit().isPresent()) {
            return "it passed its limit " + outcome.limit().get();
        }
        if (outcome.signal().isPresent()) {
            return "signal " + outcome.signal().getAsInt();
        }
        return outcome.outputLost() ? "output was lost" : "exit code " + outcome.exitValue();
    }

    private List<Finding> those(Predicate<Finding> test) {
        return examination.findings().stream().filter(test).toList();
    }

    private void heading(String text) {
        lines.add("");
        lines.add(text);
    }

    private void list(String title, List<Finding> findings) {
        if (!findings.isEmpty()) {
            heading(title);
        }
        Set<String> warned = new HashSet<>();
        for (Finding finding : findings) {
            lines.add("  " + finding);
            if (finding.warning().isPresent()
                    || (finding.minor() && !finding.remedy().isEmpty())) {
                String remedy = options(finding.remedy());
                String line = finding.warning()
                        .map(text -> "warning: " + (remedy + " " + text).strip())
                        .orElse(remedy);
                // Many findings share one remedy.
                if (warned.add(line)) {
                    lines.add("      " + line);
                }
            }
        }
    }

    private void suggest(List<Suggestion> suggestions) {
        if (suggestions.isEmpty()) {
            return;
        }
        heading("If the command is to have all of that, add these options:");
        lines.add("  " + options(suggestions));
        lines.add("or these lines of a profile:");
        profile(suggestions).forEach(line -> lines.add("  " + line));
        List<Mount> replaced = suggestions.stream()
                .flatMap(suggestion -> suggestion.replaced().stream())
                .distinct()
                .toList();
        if (!replaced.isEmpty()) {
            lines.add("and take out the mounts that they replace:");
            replaced.forEach(mount -> lines.add("  " + mount));
        }
        if (!examination.succeeded()) {
            lines.add("A command stops at its first obstacle, so there may be more behind these.");
        }
    }

    private static String options(List<Suggestion> suggestions) {
        return suggestions.stream().map(Suggestion::toString).collect(Collectors.joining(" "));
    }
}
