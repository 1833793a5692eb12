package cage.core.doctor.impl;

import cage.api.Diagnosis;
import cage.api.Diagnosis.Check;
import cage.api.Network;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.core.cow.impl.Layers;
import cage.core.explain.impl.Explanation;
import cage.core.explain.impl.Remedies;
import cage.core.host.Delegation;
import cage.core.host.Host;
import cage.core.host.SystemProperties;
import cage.core.launch.impl.Engine;
import cage.core.plan.impl.SandboxPlan;
import cage.core.sandbox.impl.WaitingSandbox;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds out what a host allows by setting sandboxes up. They get no command and no name, so nobody sees them. */
public final class Doctor {
    /** A set-up that was tried: it got {@code features}, or it has an explanation. */
    private record Trial(
            int features, @Nullable Step step, @Nullable Explanation explanation) {
        Check check(String name, boolean required, String success) {
            return explanation == null
                    ? Check.passed(name, required, success)
                    : Check.failed(
                            name,
                            required,
                            Text.printable(explanation.problem()),
                            explanation.remedy().isEmpty() ? "see the cause" : explanation.remedy());
        }
    }

    private static final Trial PASSED = new Trial(0, null, null);
    private static final SandboxPolicy LEAST =
            SandboxPolicy.builder().mountProc(false).build();

    private final Engine engine;

    /** Creates one for a backend. */
    public Doctor(Engine engine) {
        this.engine = engine;
    }

    /** Tries only what every sandbox needs, and returns what fails. */
    public Optional<Check> obstacle() {
        List<Check> checks = new ArrayList<>();
        checkEssentials(checks);
        return checks.stream().filter(check -> !check.ok()).findFirst();
    }

    /** Tries everything. */
    public Diagnosis diagnose() {
        List<Check> checks = new ArrayList<>();
        Optional<Trial> least = checkEssentials(checks);
        if (least.isPresent()) {
            checks.add(attempt(SandboxPolicy.defaults()).check("proc", false, "a fresh /proc can be mounted"));
            checks.add(
                    (least.get().features() & Protocol.FEATURE_SCOPES) != 0
                            ? Check.passed("landlock-scopes", false, "scopes keep signals and abstract sockets inside")
                            : Check.failed(
                                    "landlock-scopes",
                                    false,
                                    "no scopes, so where the JVM has a terminal, `kill 0` fails inside without new-session",
                                    Remedies.LANDLOCK));
            checks.add(attempt(LEAST.toBuilder()
                            .network(Network.none().connectOnly())
                            .build())
                    .check("landlock-ports", false, "TCP ports can be limited"));
            checks.add(checkSocketRules(least.get()));
            checks.add(checkOverlay());
            checks.add(checkIdMapping());
            checks.add(checkCgroup());
        }
        return Diagnosis.of(checks);
    }

    private Optional<Trial> checkEssentials(List<Check> checks) {
        try {
            engine.driver();
            checks.add(Check.passed("backend", true, engine.name() + " is loaded"));
        } catch (SandboxException e) {
            String[] parts = String.valueOf(e.getMessage()).split("; ", 2);
            checks.add(Check.failed("backend", true, parts[0], parts.length == 2 ? parts[1] : "use another backend"));
            return Optional.empty();
        }
        Trial trial = attempt(LEAST);
        if (trial.step() == Step.CGROUP || trial.step() == Step.CGROUP_JOIN) {
            checks.add(trial.check("cgroup", true, ""));
            return Optional.empty();
        }
        // The filter is loaded last, so a failure there has passed all else.
        boolean pastNamespaces = trial.explanation() == null || trial.step() == Step.SECCOMP;
        checks.add((pastNamespaces ? PASSED : trial)
                .check("user-namespaces", true, "namespaces and mounts can be created"));
        if (pastNamespaces) {
            checks.add(trial.check("seccomp", true, "the filter loads"));
        }
        return trial.explanation() == null ? Optional.of(trial) : Optional.empty();
    }

    private static Check checkSocketRules(Trial trial) {
        String name = "landlock-sockets";
        return (trial.features() & Protocol.FEATURE_SOCKET_RULES) != 0
                ? Check.passed(name, false, "a socket that appears in a read-only folder leads nowhere")
                : Check.failed(
                        name,
                        false,
                        "a socket that appears in a read-only folder after the launch can be reached",
                        Remedies.LANDLOCK);
    }

    /** The layers' own folder serves as the source, so that nothing needs a writable temporary folder. */
    private Check checkOverlay() {
        try (Layers scratch = Layers.create(List.of())) {
            Trial trial = attempt(
                    LEAST.toBuilder().copyOnWrite(scratch.folder(), "/trial").build());
            // Whether the command can write to this source is asked after the mount, and is a matter of id-mapping.
            return (trial.step() == Step.MOUNT_UNWRITABLE ? PASSED : trial)
                    .check("overlay", false, "copy-on-write folders can be mounted");
        } catch (IOException e) {
            return Check.failed("overlay", false, String.valueOf(e.getMessage()), Remedies.OVERLAY);
        }
    }

    private Check checkIdMapping() {
        String name = "id-mapped-mounts";
        if (!isRoot()) {
            return Check.passed(name, false, "not needed, since the caller is not root");
        }
        Path folder = SystemProperties.temporaryFolder();
        // A read-only bind would be searched, however large the folder is.
        Trial bind = attempt(LEAST.toBuilder().writable(folder, "/trial").build());
        if (bind.step() == Step.MOUNT_UNWRITABLE) {
            bind = attempt(LEAST.toBuilder().readOnly(folder, "/trial").build());
        }
        if (bind.explanation() != null || (bind.features() & Protocol.FEATURE_ID_MAPPED) != 0) {
            return bind.check(name, false, "root's files in " + folder + " appear as the command's own");
        }
        return Check.failed(
                name,
                false,
                folder + " cannot be id-mapped, so the command is a stranger to root's files there",
                Remedies.ID_MAPPING);
    }

    private Check checkCgroup() {
        Optional<String> named = SystemProperties.cgroup();
        Optional<String> subject = named.isEmpty()
                ? delegatedCgroup().map(folder -> folder + ", which is delegated to this JVM")
                : Optional.of(named.get() + ", which cage.cgroup names");
        if (subject.isEmpty()) {
            return Check.failed(
                    "cgroup",
                    false,
                    "none is delegated to this JVM or named, so limits trace the command and sample its memory",
                    "for an exact limit on memory, " + Remedies.DELEGATION);
        }
        return attempt(LEAST.toBuilder().memory(64L << 20).processes(8).build())
                .check("cgroup", false, "the kernel enforces limits under " + Text.printable(subject.get()));
    }

    private static Optional<Path> delegatedCgroup() {
        try {
            return Delegation.find(Host.current());
        } catch (SandboxException e) {
            return Optional.empty();
        }
    }

    private static boolean isRoot() {
        try {
            return Host.current().isRoot();
        } catch (SandboxException e) {
            return false;
        }
    }

    private Trial attempt(SandboxPolicy policy) {
        try {
            SandboxPlan plan = engine.gate().admit(policy);
            WaitingSandbox sandbox = WaitingSandbox.prepare(engine.newOwner(""), plan);
            Failure failure = sandbox.awaitSetUp().orElse(null);
            if (failure != null) {
                return new Trial(0, failure.step(), Explanation.ofSetUp(failure, plan));
            }
            sandbox.discard();
            return new Trial(sandbox.features(), null, null);
        } catch (SandboxException e) {
            return new Trial(0, null, new Explanation(String.valueOf(e.getMessage()), "", false));
        }
    }
}
