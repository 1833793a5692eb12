package cage.shell.view;

import cage.api.PolicyOption;
import cage.api.Text;
import cage.shell.dto.BackendDTO;
import cage.shell.dto.CeilingDTO;
import cage.shell.dto.CeilingEntryDTO;
import cage.shell.dto.ChangeDTO;
import cage.shell.dto.ChangeSetDTO;
import cage.shell.dto.CheckDTO;
import cage.shell.dto.ExaminationDTO;
import cage.shell.dto.FindingDTO;
import cage.shell.dto.OutcomeDTO;
import cage.shell.dto.RootDTO;
import cage.shell.dto.SandboxDTO;
import cage.shell.dto.StatsDTO;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** How the commands' DTOs look to a person. All text passes through a {@link Table}, which makes it printable. */
public final class Views {
    private static final Pattern PLAIN_WORD = Pattern.compile("[\\p{L}\\p{N}_@%+=:,./-]+");

    private Views() {}

    /** Returns the full view of a value, without a final line break, or empty if no command returns such a value. */
    public static Optional<String> full(Object value) {
        if (value instanceof DtoList<?> listing) {
            return Optional.of(listing.show());
        } else if (value instanceof SandboxDTO sandbox) {
            return Optional.of(sandbox(sandbox));
        } else if (value instanceof BackendDTO backend) {
            return Optional.of(diagnoses(List.of(backend)));
        } else if (value instanceof ExaminationDTO examination) {
            return Optional.of(examination.text.lines().map(Text::printable).collect(Collectors.joining("\n")));
        } else if (value instanceof RootDTO root) {
            return Optional.of(roots(List.of(root)));
        } else if (value instanceof StatsDTO stats) {
            return Optional.of(StatsView.table(List.of(stats)));
        } else if (value instanceof CeilingDTO ceiling) {
            return Optional.of(ceiling(ceiling));
        }
        return brief(value);
    }

    /** Returns a few words that stand for a DTO, or empty if the value is none. */
    public static Optional<String> brief(Object value) {
        String text = null;
        if (value instanceof SandboxDTO sandbox) {
            text = sandbox.name;
        } else if (value instanceof OutcomeDTO outcome) {
            text = end(outcome);
        } else if (value instanceof StatsDTO stats) {
            text = stats.name;
        } else if (value instanceof CeilingDTO ceiling) {
            text = ceiling.source;
        } else if (value instanceof CeilingEntryDTO entry) {
            text = entry.key + " = " + quote(entry.value);
        } else if (value instanceof ChangeDTO change) {
            text = change.kind + " " + change.path;
        } else if (value instanceof ChangeSetDTO set) {
            text = set.name;
        } else if (value instanceof BackendDTO backend) {
            text = backend.name;
        } else if (value instanceof CheckDTO check) {
            text = check.name + ": " + check.detail;
        } else if (value instanceof ExaminationDTO examination) {
            text = examination.text.lines().findFirst().orElse("");
        } else if (value instanceof FindingDTO finding) {
            text = finding.kind + " " + finding.subject;
        } else if (value instanceof RootDTO root) {
            text = root.digest;
        }
        return Optional.ofNullable(text).map(Text::printable);
    }

    public static String lines(List<String> lines) {
        Table table = new Table("l");
        lines.forEach(table::row);
        return table.toString();
    }

    public static String sandboxes(List<SandboxDTO> sandboxes) {
        Table table = new Table("lrlrrrrlrlll")
                .row(
                        "NAME", "PID", "STATE", "AGE", "PROCS", "CPU", "MEMORY", "BACKEND", "ENDED", "OUTCOME",
                        "LABELS", "COMMAND");
        for (SandboxDTO sandbox : sandboxes) {
            table.row(
                    sandbox.name,
                    sandbox.pid,
                    sandbox.state,
                    Figures.age(sandbox.started),
                    sandbox.processes,
                    Figures.cpu(sandbox.cpuMillis),
                    Figures.size(sandbox.memoryBytes),
                    sandbox.backend,
                    Figures.ago(sandbox.ended),
                    sandbox.outcome == null ? null : end(sandbox.outcome),
                    labels(sandbox.labels),
                    commandLine(sandbox.command));
        }
        return table.withoutIfEmpty("ENDED", "OUTCOME", "LABELS").toString();
    }

    /** Returns how a run ended, in a few words. */
    private static String end(OutcomeDTO outcome) {
        return (outcome.signal != null ? "signal " + outcome.signal : "exit " + outcome.exitCode)
                + (outcome.killed ? " (killed)" : "")
                + (outcome.limit != null ? " (limit: " + outcome.limit + ")" : "")
                + (outcome.outputLost ? " (output lost)" : "");
    }

    static @Nullable String labels(Map<String, String> labels) {
        return commandLine(labels.entrySet().stream()
                .map(label -> label.getKey() + "=" + label.getValue())
                .toList());
    }

    private static String sandbox(SandboxDTO sandbox) {
        Table table = new Table("ll").row("name", sandbox.name).row("state", sandbox.state);
        if (sandbox.outcome != null) {
            table.row("outcome", end(sandbox.outcome))
                    .row("ended", sandbox.ended)
                    .row("wall time", Figures.cpu(sandbox.outcome.wallMillis))
                    .row("peak memory", Figures.size(sandbox.outcome.peakMemoryBytes));
        }
        table.row("labels", labels(sandbox.labels))
                .row("pid", sandbox.pid)
                .row("command", commandLine(sandbox.command))
                .row("command pid", sandbox.commandPid)
                .row("started", sandbox.started)
                .row("age", Figures.age(sandbox.started))
                .row("processes", sandbox.processes)
                .row("cpu", Figures.cpu(sandbox.cpuMillis))
                .row("memory", Figures.size(sandbox.memoryBytes))
                .row("backend", sandbox.backend)
                .row("isolation", sandbox.isolation)
                .row("caller pid", sandbox.callerPid)
                .row("caller bundle", sandbox.callerBundle)
                .row("layers", sandbox.layers.isEmpty() ? null : String.join(" ", sandbox.layers))
                .row(
                        "missing layers",
                        sandbox.missingLayers.isEmpty() ? null : String.join(" ", sandbox.missingLayers));
        Map<String, List<String>> policy = new LinkedHashMap<>(sandbox.policy);
        policy.remove("label");
        String label = "policy";
        for (Map.Entry<String, List<String>> option : policy.entrySet()) {
            boolean flag = PolicyOption.named(option.getKey())
                    .filter(PolicyOption::flag)
                    .isPresent();
            for (String value : option.getValue()) {
                table.row(label, "--" + option.getKey() + (flag ? "" : " " + quote(value)));
                label = "";
            }
        }
        if (policy.isEmpty()) {
            table.row(label, sandbox.started == null ? null : "the defaults");
        }
        return table.toString();
    }

    public static String backends(List<BackendDTO> backends) {
        Table table = new Table("lll").row("NAME", "SELECTED", "STATE");
        for (BackendDTO backend : backends) {
            String state = backend.checks.stream()
                    .filter(check -> check.required && !check.ok)
                    .map(check -> "unusable: " + check.detail + "; " + check.remedy)
                    .findFirst()
                    .orElse("usable");
            table.row(backend.name, backend.selected ? "yes" : "no", state);
        }
        return table.toString();
    }

    public static String diagnoses(List<BackendDTO> backends) {
        StringJoiner sections = new StringJoiner("\n\n");
        for (BackendDTO backend : backends) {
            Table table = new Table("llll");
            for (CheckDTO check : backend.checks) {
                table.row("", check.ok ? "ok" : check.required ? "FAILED" : "missing", check.name, check.detail);
                if (check.remedy != null) {
                    table.row("", "", "", "fix: " + check.remedy);
                }
            }
            sections.add("backend " + Text.printable(backend.name) + (backend.selected ? " (selected)" : "")
                    + (backend.usable ? ": usable\n" : ": unusable\n") + table);
        }
        for (BackendDTO backend : backends) {
            if (backend.ceilings != null) {
                backend.ceilings.forEach(ceiling -> sections.add(ceiling(ceiling)));
            }
        }
        return sections.toString();
    }

    private static String ceiling(CeilingDTO ceiling) {
        Table table = new Table("llll");
        for (CeilingEntryDTO entry : ceiling.entries) {
            table.row("", entry.line == null ? "" : "line " + entry.line, entry.key, quote(entry.value));
        }
        return "ceiling " + Text.printable(ceiling.source)
                + (ceiling.entries.isEmpty() ? ": no entries" : "\n" + table);
    }

    public static String roots(List<RootDTO> roots) {
        Table table = new Table("lrrl").row("DIGEST", "SIZE", "UNUSED", "SOURCE");
        for (RootDTO root : roots) {
            String source = root.kind.equals("image") ? commandLine(root.references) : root.source;
            table.row(Figures.digest(root.digest), Figures.size(root.sizeBytes), Figures.age(root.lastUsed), source);
        }
        return table.toString();
    }

    /** The digests are whole, so that a reference can be pinned to one. */
    public static String pulled(List<RootDTO> images) {
        Table table = new Table("lrl").row("DIGEST", "SIZE", "SOURCE");
        images.forEach(image -> table.row(image.digest, Figures.size(image.sizeBytes), image.source));
        return table.toString();
    }

    public static String changeSets(List<ChangeSetDTO> sets) {
        Table table = new Table("lrrll").row("NAME", "SIZE", "AGE", "SANDBOX", "FOLDERS");
        for (ChangeSetDTO set : sets) {
            table.row(
                    set.name,
                    Figures.size(set.sizeBytes),
                    Figures.age(set.started),
                    set.sandbox,
                    commandLine(set.folders));
        }
        return table.toString();
    }

    public static String changes(List<ChangeDTO> changes) {
        Table table = new Table("llll").row("KIND", "TYPE", "RISK", "PATH");
        for (ChangeDTO change : changes) {
            String target = change.linkTarget == null ? "" : " -> " + quote(change.linkTarget);
            table.row(change.kind, change.type, change.risk, quote(change.path) + target);
        }
        return table.toString();
    }

    private static @Nullable String commandLine(List<String> words) {
        return words.isEmpty() ? null : words.stream().map(Views::quote).collect(Collectors.joining(" "));
    }

    /** Quotes as a shell would need it, so that the borders of words show. */
    public static String quote(String word) {
        return PLAIN_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
