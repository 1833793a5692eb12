package cage.shell.verbs;

import cage.api.NoSuchSandboxException;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.Units;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.StatsDTO;
import cage.shell.terminal.FullScreen;
import cage.shell.view.DtoList;
import cage.shell.view.Json;
import cage.shell.view.StatsView;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import picocli.CommandLine.Model.CommandSpec;

/** {@code stats}: shows what the live sandboxes use, again and again for a person, and once for a program. */
final class StatsVerb extends Verb {
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    /** The kernel reports a process's CPU time in steps of 10 ms. */
    private static final Duration LEAST_INTERVAL = Duration.ofMillis(100);

    StatsVerb() {
        super(
                "stats",
                "[--json] [--interval TIME] [--label KEY[=VALUE]] [NAME...]",
                "Shows the CPU, memory and processes of live sandboxes.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addPositional(Arguments.listParameter(Arguments.SANDBOX, "The sandboxes, or else all.").toBuilder()
                        .arity("0..*")
                        .required(false)
                        .build())
                .addOption(Arguments.flag("--json", "Prints JSON once, also on a terminal."))
                .addOption(Arguments.option("--interval", "TIME", "Sets the time between two samples (default 1s)."))
                .addOption(LabelFilter.option())
                .addOption(Arguments.backendOption());
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException, InterruptedException {
        Duration interval = arguments.time("--interval").orElse(INTERVAL);
        arguments.require(
                interval.compareTo(LEAST_INTERVAL) >= 0,
                "--interval must be at least " + Units.formatDuration(LEAST_INTERVAL));
        Predicate<SandboxInfo> labelled = LabelFilter.read(arguments);
        Set<String> names = new LinkedHashSet<>(arguments.rest());
        SandboxDirectory directory = arguments.launcher(caller.services()).directory();
        int missing = reportMissing(names, directory, caller);
        int status = missing == 0 ? 0 : VerbReply.NO;
        if (missing > 0 && missing == names.size()) {
            return new VerbReply(status, null);
        }
        StatsSampler sampler = new StatsSampler(
                directory, labelled.and(info -> names.isEmpty() || names.contains(info.name())), System::nanoTime);
        boolean json = arguments.has("--json") || !(caller.formatsValues() || caller.isTerminal(1));
        if (!json && !caller.formatsValues() && FullScreen.suits(caller)) {
            watch(sampler, interval, caller);
            return new VerbReply(status, null);
        }
        List<StatsDTO> rows = sampler.sample();
        if (!rows.isEmpty()) {
            TimeUnit.NANOSECONDS.sleep(interval.toNanos());
            rows = sampler.sample();
        }
        return new VerbReply(status, json ? Json.write(rows) : new DtoList<>(rows, StatsView::table));
    }

    private static int reportMissing(Set<String> names, SandboxDirectory directory, VerbCaller caller)
            throws SandboxException {
        int missing = 0;
        for (String name : names) {
            try {
                directory.inspect(name);
            } catch (NoSuchSandboxException e) {
                Messages.say(caller, Messages.describe(e));
                missing++;
            }
        }
        return missing;
    }

    private static void watch(StatsSampler sampler, Duration interval, VerbCaller caller)
            throws IOException, InterruptedException {
        try (FullScreen screen = FullScreen.open(caller)) {
            boolean wanted = true;
            while (wanted) {
                List<StatsDTO> rows = sampler.sample();
                wanted = screen.show((columns, lines) -> StatsView.fitted(rows, columns, lines), interval);
            }
        }
    }
}
