package cage.core.seccomp.impl;

import cage.api.SandboxException;
import cage.core.host.Architecture;
import cage.core.spi.Errno;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** Seccomp programs, as arrays of {@code struct sock_filter} in the processor's byte order. */
public final class SyscallFilter {
    private static final Map<List<Object>, byte[]> COMPILED = new ConcurrentHashMap<>();

    /** A service may give each sandbox a uid of its own, and so a filter of its own. */
    private static final int MOST_KEPT = 256;

    private SyscallFilter() {}

    /**
     * Returns the default filter. Under it a call that the table does not know gets ENOSYS, and a call through another
     * calling convention kills the process. Equal specs are compiled once.
     */
    public static byte[] compile(FilterSpec spec) {
        List<Object> key = spec.key();
        byte[] program = COMPILED.get(key);
        if (program == null) {
            program = RuleCompiler.compile(spec.architecture(), Rules.of(spec), true);
            if (COMPILED.size() >= MOST_KEPT) {
                COMPILED.clear();
            }
            COMPILED.put(key, program);
        }
        return program.clone();
    }

    /**
     * Returns the command's own filter, to load on top of the default one, or no bytes if it needs none. The named calls
     * get EPERM. A name that only the other processor has is passed over, so that one policy serves both.
     *
     * @param withStops whether it is for a command that the init has managed to trace
     * @throws SandboxException if no processor has one of the names
     */
    public static byte[] ofCommand(
            Architecture architecture,
            Set<String> denied,
            Metering metering,
            RenameHelp renames,
            RootHelp asRoot,
            boolean withStops)
            throws SandboxException {
        if (denied.isEmpty()
                && !metering.traced()
                && !metering.memory()
                && renames == RenameHelp.OFF
                && asRoot == RootHelp.OFF) {
            return new byte[0];
        }
        if (!denied.isEmpty()) {
            requireKnown(denied);
            return compileOwn(architecture, denied, metering, renames, asRoot, withStops);
        }
        List<Object> key = List.of(
                architecture, metering.traced(), metering.memory(), metering.processes(), renames, asRoot, withStops);
        byte[] program = COMPILED.get(key);
        if (program == null) {
            program = compileOwn(architecture, denied, metering, renames, asRoot, withStops);
            COMPILED.put(key, program);
        }
        return program.clone();
    }

    /**
     * Returns the filter that a further command with limits of its own gets besides the others.
     *
     * @param memory whether one of them is on memory
     * @param traced whether it is for a command that the init has managed to trace
     */
    public static byte[] ofBudget(Architecture architecture, boolean memory, boolean traced) {
        return COMPILED.computeIfAbsent(
                        List.of(architecture, memory, traced),
                        key -> RuleCompiler.compile(architecture, MeterRules.ofBudget(memory, traced), false))
                .clone();
    }

    private static byte[] compileOwn(
            Architecture architecture,
            Set<String> denied,
            Metering metering,
            RenameHelp renames,
            RootHelp asRoot,
            boolean withStops) {
        // The later filter's error wins, and the C library starts no thread once clone3 has answered EPERM.
        List<String> calls = new ArrayList<>(denied);
        calls.remove("clone3");
        List<Rule> rules = new ArrayList<>(List.of(Rule.deny(String.join(" ", calls), Errno.EPERM)));
        rules.addAll(MeterRules.denials(metering));
        rules.addAll(renames.rules(withStops));
        rules.addAll(asRoot.rules());
        if (withStops) {
            rules.addAll(MeterRules.stops(metering));
        }
        return RuleCompiler.compile(architecture, rules, false);
    }

    private static void requireKnown(Set<String> names) throws SandboxException {
        Set<String> unknown = new TreeSet<>(names);
        for (Architecture any : Architecture.values()) {
            if (!unknown.isEmpty()) {
                unknown.removeAll(SyscallTable.of(any).keySet());
            }
        }
        if (!unknown.isEmpty()) {
            throw new SandboxException("cannot deny " + String.join(", ", unknown)
                    + ": no such system call; use the kernel's names, such as openat or prlimit64");
        }
    }
}
