package cage.core.doctor.impl;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.Diagnosis;
import cage.api.Diagnosis.Check;
import cage.api.Isolation;
import cage.api.Network;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.core.cow.impl.Layers;
import cage.core.cow.store.impl.RootBase;
import cage.core.explain.impl.Explanation;
import cage.core.explain.impl.Remedies;
import cage.core.host.Delegation;
import cage.core.host.Host;
import cage.core.host.SystemProperties;
import cage.core.launch.impl.Engine;
import cage.core.launch.impl.IsolationChoice.Grant;
import cage.core.launch.impl.Trial;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds out what a host allows by setting sandboxes up. They get no command and no name, so nobody sees them. */
public final class Doctor {
    private static final SandboxPolicy NAMESPACES =
            SandboxPolicy.builder().isolation(Isolation.namespaces()).build();
    private static final SandboxPolicy LEAST =
            NAMESPACES.toBuilder().mountProc(false).build();
    private static final SandboxPolicy LANDLOCK =
            SandboxPolicy.builder().isolation(Isolation.landlock()).build();

    private final Engine engine;

    /** Creates one for a backend. */
    public Doctor(Engine engine) {
        this.engine = engine;
    }

    /** Returns whether sandboxes can be set up with namespaces, and tries no more than that. */
    public boolean findsNamespaces() {
        return attempt(LEAST).passed();
    }

    /** Returns whether sandboxes can be set up with Landlock, and tries no more than that. */
    public boolean findsLandlock() {
        return attempt(LANDLOCK).passed();
    }

    /** Tries everything. What is required is what the JVM's default isolation needs. */
    public Diagnosis diagnose() {
        return diagnose(SandboxPolicy.defaults());
    }

    /** Tries everything. What is required is what this isolation needs. */
    public Diagnosis diagnose(Isolation isolation) {
        return diagnose(SandboxPolicy.builder().isolation(isolation).build());
    }

    private Diagnosis diagnose(SandboxPolicy policy) {
        List<Check> checks = new ArrayList<>();
        try {
            engine.driver();
            checks.add(Check.passed("backend", true, engine.name() + " is loaded"));
        } catch (SandboxException e) {
            return Diagnosis.of(List.of(failed("backend", true, e, "use another backend")));
        }
        checks.add(checkCeiling(policy));
        Trial least = attempt(LEAST);
        Trial landlock = attempt(LANDLOCK);
        for (Trial trial : List.of(least, landlock)) {
            if (trial.step() == Step.CGROUP || trial.step() == Step.CGROUP_JOIN) {
                checks.add(check("cgroup", true, trial.explanation(), ""));
                return Diagnosis.of(checks);
            }
        }
        Grant grant = null;
        try {
            grant = engine.gate().choice().grant(policy);
            checks.add(Check.passed("isolation", true, describe(grant, least)));
        } catch (SandboxException e) {
            checks.add(failed("isolation", true, e, "see the cause"));
        }
        checkIsolations(checks, grant, least, landlock);
        if (grant == null) {
            return Diagnosis.of(checks);
        }
        boolean hasLandlock = grant.isolation().equals(Isolation.landlock());
        if ((hasLandlock ? landlock : least).passed()) {
            checks.add(checkGateway(hasLandlock ? LANDLOCK : LEAST));
            checks.add(checkCgroup(hasLandlock ? LANDLOCK : LEAST));
        }
        return Diagnosis.of(checks, grant.isolation());
    }

    /** It fails if not even a policy that asks for nothing could be launched. */
    private Check checkCeiling(SandboxPolicy policy) {
        try {
            List<Ceiling> ceilings = engine.gate().bounds().ceilings();
            if (ceilings.isEmpty()) {
                return Check.passed("ceiling", true, "none is set, so a policy may ask for anything");
            }
            String sources = ceilings.stream().map(Ceiling::source).collect(Collectors.joining(" and by "));
            Explanation failure = tryUnderCeiling(policy);
            if (failure != null) {
                return Check.failed(
                        "ceiling",
                        true,
                        Text.printable("with the defaults of " + sources + ": " + failure.problem()),
                        "change the ceiling, or "
                                + Text.printable(failure.remedy().isEmpty() ? "see the cause" : failure.remedy()));
            }
            return Check.passed("ceiling", true, Text.printable("every launch is bound by " + sources));
        } catch (CeilingException e) {
            return failed("ceiling", true, e, "correct the ceiling");
        }
    }

    /** Returns what fails only because of a ceiling's defaults. The other checks tell of the rest. */
    private @Nullable Explanation tryUnderCeiling(SandboxPolicy policy) throws CeilingException {
        Trial trial;
        try {
            trial = attempt(engine.gate().check(policy));
        } catch (CeilingException e) {
            throw e;
        } catch (SandboxException e) {
            trial = Trial.failed(e);
        }
        return !trial.passed() && attempt(policy).passed() ? trial.explanation() : null;
    }

    private static String describe(Grant grant, Trial least) {
        boolean picked = grant.wish().isolation().equals(Isolation.auto());
        return "sandboxes get " + grant.isolation() + (picked ? ", picked for auto, which is set by " : ", by ")
                + grant.wish().source()
                + (grant.whyNotNamespaces() != null && least.passed() ? "; those with no-proc get namespaces" : "");
    }

    private void checkIsolations(List<Check> checks, @Nullable Grant grant, Trial least, Trial landlock) {
        boolean needsNamespaces = grant != null && grant.isolation().equals(Isolation.namespaces());
        boolean needsLandlock = grant != null && grant.isolation().equals(Isolation.landlock());
        // The filter is loaded last, so a failure there has passed all else.
        boolean pastNamespaces = least.passed() || least.step() == Step.SECCOMP;
        checks.add(check(
                "user-namespaces",
                needsNamespaces,
                pastNamespaces ? null : advice(least, needsNamespaces, landlock),
                "namespaces and mounts can be created"));
        if (pastNamespaces || landlock.passed()) {
            checks.add(check("seccomp", true, pastNamespaces ? least.explanation() : null, "the filter loads"));
        }
        checks.add(check(
                "landlock", needsLandlock, landlock.explanation(), "sandboxes can be confined without namespaces"));
        if (least.passed()) {
            checks.add(check(
                    "proc",
                    false,
                    advice(attempt(NAMESPACES), needsNamespaces, landlock),
                    "a fresh /proc can be mounted"));
            checks.add(checkScopes(least));
            Trial ports = attempt(
                    LEAST.toBuilder().network(Network.none().connectOnly()).build());
            checks.add(check("landlock-ports", false, ports.explanation(), "TCP ports can be limited"));
            checks.add(checkSocketRules(least));
            checks.add(checkOverlay());
            checks.add(checkIdMapping());
        }
    }

    /** Says of a trial of namespaces what a launch would. */
    private static @Nullable Explanation advice(Trial trial, boolean needsNamespaces, Trial landlock) {
        Explanation failure = trial.explanation();
        return failure != null && needsNamespaces && trial.forbidsNamespaces()
                ? failure.offeringLandlock(landlock.explanation())
                : failure;
    }

    private static Check checkScopes(Trial trial) {
        String name = "landlock-scopes";
        return (trial.features() & Protocol.FEATURE_SCOPES) != 0
                ? Check.passed(name, false, "scopes keep signals and abstract sockets inside")
                : Check.failed(
                        name,
                        false,
                        "no scopes, so where the JVM has a terminal, `kill 0` fails inside without new-session",
                        Remedies.LANDLOCK);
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
        try (Layers scratch = Layers.create(List.of(), RootBase.NONE)) {
            Trial trial = attempt(
                    LEAST.toBuilder().copyOnWrite(scratch.folder(), "/trial").build());
            // Whether the command can write to this source is asked after the mount, and is a matter of id-mapping.
            return check(
                    "overlay",
                    false,
                    trial.step() == Step.MOUNT_UNWRITABLE ? null : trial.explanation(),
                    "copy-on-write folders can be mounted");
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
            return check(name, false, bind.explanation(), "root's files in " + folder + " appear as the command's own");
        }
        return Check.failed(
                name,
                false,
                folder + " cannot be id-mapped, so the command is a stranger to root's files there",
                Remedies.ID_MAPPING);
    }

    private Check checkGateway(SandboxPolicy least) {
        String name = "filtered-network";
        try {
            Trial trial = engine.gate()
                    .attempt(least.toBuilder().network(Network.filtered()).build());
            return check(
                    name, false, trial.explanation(), "the gateway is installed, and a sandbox can be set up for it");
        } catch (SandboxException e) {
            return failed(name, false, e, "see the cause");
        }
    }

    private Check checkCgroup(SandboxPolicy least) {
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
        Trial limited = attempt(least.toBuilder().memory(64L << 20).processes(8).build());
        return check(
                "cgroup",
                false,
                limited.explanation(),
                "the kernel enforces limits under " + Text.printable(subject.get()));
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
            return engine.gate().attempt(policy);
        } catch (SandboxException e) {
            return Trial.failed(e);
        }
    }

    private static Check check(String name, boolean required, @Nullable Explanation failure, String success) {
        return failure == null
                ? Check.passed(name, required, success)
                : Check.failed(
                        name,
                        required,
                        Text.printable(failure.problem()),
                        failure.remedy().isEmpty() ? "see the cause" : Text.printable(failure.remedy()));
    }

    /** A message has its remedy after a semicolon. */
    private static Check failed(String name, boolean required, SandboxException e, String otherwise) {
        String[] parts = String.valueOf(e.getMessage()).split("; ", 2);
        return Check.failed(name, required, parts[0], parts.length == 2 ? parts[1] : otherwise);
    }
}
