package cage.core.filter.impl;

import cage.api.SandboxException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** Seccomp programs, as arrays of {@code struct sock_filter} in the processor's byte order. */
public final class SyscallFilter {
    private static final Map<List<Object>, byte[]> COMPILED = new ConcurrentHashMap<>();

    private SyscallFilter() {}

    /**
     * Returns the default filter. Under it a call that the table does not know gets ENOSYS, and a call through another
     * calling convention kills the process. Equal specs are compiled once.
     */
    public static byte[] compile(FilterSpec spec) {
        List<Object> key = List.of(
                spec.architecture(),
                spec.allowed(),
                spec.pidNamespace(),
                spec.sharedProcessGroup(),
                spec.signalsScoped(),
                spec.rootCaller(),
                spec.writesToHost(),
                spec.portsLimited());
        byte[] program = COMPILED.get(key);
        if (program == null) {
            program = RuleCompiler.compile(spec.architecture(), Rules.of(spec), true);
            COMPILED.put(key, program);
        }
        return program.clone();
    }

    /**
     * Returns a filter to load on top of the default one, under which the named calls get EPERM. A name that only the
     * other processor has is passed over, so that one policy serves both.
     *
     * @throws SandboxException if no processor has one of the names
     */
    public static byte[] denying(Architecture architecture, Set<String> names) throws SandboxException {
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
        // The later filter's error wins, and the C library starts no thread once clone3 has answered EPERM.
        List<String> calls = new ArrayList<>(names);
        calls.remove("clone3");
        return RuleCompiler.compile(architecture, List.of(new Rule(calls, Rules.EPERM, List.of())), false);
    }
}
