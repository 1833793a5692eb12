package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.SandboxPolicy;
import cage.api.Suggestion;
import cage.api.Text;
import cage.api.Units;
import cage.core.plan.impl.MountEntry;
import cage.core.spi.Errno;
import cage.core.wire.impl.Protocol;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** The limits that a command met. Nothing tells how much more it would have taken, so each remedy is a guess. */
final class CapFindings {
    private static final int FACTOR = 4;
    private static final int SIGSEGV = 11;
    private static final int DEFAULT_PROCESSES = 4096;
    private static final int USUAL_OPEN_FILES = 1024;

    /** Enough for a run-time's own threads, beside two for each processor. */
    private static final int FEW_PROCESSES = 32;

    private final View view;
    private final SandboxPolicy policy;
    private final List<Finding> findings = new ArrayList<>();

    private CapFindings(View view) {
        this.view = view;
        policy = view.policy();
    }

    static List<Finding> of(View view, List<MountEntry> mounts, Outcome outcome, Observations seen) {
        CapFindings caps = new CapFindings(view);
        outcome.limit().ifPresent(caps::addLimit);
        if (outcome.processLimitMet()) {
            int least = FEW_PROCESSES + 2 * Runtime.getRuntime().availableProcessors();
            caps.addCount(
                    "processes",
                    "a process or thread could not start",
                    caps.policy.processes().orElse(DEFAULT_PROCESSES),
                    least);
        }
        if (seen.errors.contains(Errno.EMFILE)) {
            caps.addCount(
                    "open-files",
                    "a process could open no more files",
                    caps.policy.openFiles().orElse(USUAL_OPEN_FILES),
                    USUAL_OPEN_FILES);
        }
        if (seen.errors.contains(Errno.EFBIG)) {
            caps.addLimit(Limit.FILE_SIZE);
        }
        if (seen.fatalSignals.contains(SIGSEGV)) {
            caps.addSize("stack", "a process died of SIGSEGV, perhaps", caps.policy.stack());
        }
        for (Attempt attempt : seen.refused.toList()) {
            if (attempt.errno() == Errno.ENOSPC) {
                caps.addFull(attempt.path(), mounts);
            }
        }
        return caps.findings;
    }

    private void addLimit(Limit limit) {
        String ended = "the command was stopped";
        if (limit.equals(Limit.TIMEOUT)) {
            addTimeout();
        } else if (limit.equals(Limit.CPU_TIME)) {
            addTime(limit, policy.cpuTime());
        } else if (limit.equals(Limit.MEMORY)) {
            addSize(limit.name(), ended, policy.memory());
        } else if (limit.equals(Limit.MAX_OUTPUT)) {
            addSize(limit.name(), ended, policy.maxOutput());
        } else if (limit.equals(Limit.FILE_SIZE)) {
            addSize(limit.name(), "a file could not grow", policy.fileSize());
        } else if (limit.equals(Limit.COW_SIZE)) {
            addSize(limit.name(), ended, OptionalLong.of(policy.cowSize()));
        }
    }

    private void addTimeout() {
        Optional<Duration> own = view.command().timeout();
        if (own.isPresent()
                && policy.timeout().map(time -> time.compareTo(own.get()) >= 0).orElse(true)) {
            String detail = "the command was stopped at its own timeout of " + Units.formatDuration(own.get());
            findings.add(Finding.builder(Finding.Kind.CAP, Limit.TIMEOUT.name(), detail)
                    .build());
        } else {
            addTime(Limit.TIMEOUT, policy.timeout());
        }
    }

    private void addTime(Limit limit, Optional<Duration> value) {
        value.ifPresent(time -> add(
                limit.name(),
                "the command, which runs slower while it is observed, was stopped",
                Units.formatDuration(time),
                Units.formatDuration(time.multipliedBy(FACTOR))));
    }

    private void addSize(String option, String event, OptionalLong value) {
        value.ifPresent(size -> add(option, event, Units.formatSize(size), larger(size)));
    }

    private void addCount(String option, String event, int count, int least) {
        long more = Math.min(Math.max((long) FACTOR * count, least), Integer.MAX_VALUE);
        add(option, event, Integer.toString(count), Long.toString(more));
    }

    private void add(String option, String event, String value, String more) {
        findings.add(Finding.builder(Finding.Kind.CAP, option, event + " at the limit of " + value)
                .remedy(List.of(Suggestion.of(option, more)))
                .build());
    }

    private void addFull(Path file, List<MountEntry> mounts) {
        mounts.stream()
                .filter(entry -> file.startsWith(BytePaths.of(BytePaths.ROOT, entry.target())))
                .max(Comparator.comparingInt(entry -> entry.target().length()))
                .filter(entry -> view.hasNamespaces()
                        && entry.kind() == Protocol.MOUNT_TMPFS
                        && (entry.flags() & Protocol.ENTRY_READ_ONLY) == 0)
                .ifPresent(entry -> {
                    Path folder = BytePaths.of(BytePaths.ROOT, entry.target());
                    Suggestion larger =
                            Suggestion.of("tmpfs", BytePaths.escaped(folder) + ":" + larger(entry.number()));
                    findings.add(Finding.builder(
                                    Finding.Kind.CAP,
                                    Text.path(folder),
                                    "this tmpfs was full at " + Units.formatSize(entry.number()))
                            .remedy(List.of(view.replacing(folder, larger)))
                            .build());
                });
    }

    private static String larger(long size) {
        return Units.formatSize(Math.min(size, Long.MAX_VALUE / FACTOR) * FACTOR);
    }
}
