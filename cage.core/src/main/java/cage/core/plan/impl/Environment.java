package cage.core.plan.impl;

import cage.api.Command;
import cage.api.Mount;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.core.spi.FrameWriter;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Composes variables, and checks that the kernel will take them. */
final class Environment {
    /** The kernel's MAX_ARG_STRLEN with pages of 4 KiB, less the NUL. */
    private static final int LONGEST_STRING = (128 << 10) - 1;

    private Environment() {}

    /**
     * Returns what every command of a sandbox starts from.
     *
     * @param own the variables that name its own folders, and its secrets' placeholders
     * @param overriding those that take the place of the policy's
     */
    static List<byte[]> of(SandboxPolicy policy, Map<String, String> own, Map<String, String> overriding)
            throws IOException {
        Map<String, String> values = new LinkedHashMap<>();
        values.put("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
        values.put("HOME", MountTable.HOME);
        values.putAll(own);
        values.put("LANG", "C.UTF-8");
        if (policy.mounts().stream().anyMatch(mount -> mount.kind().equals(Mount.Kind.COPY_ON_WRITE))) {
            // Otherwise git status rewrites the index, which is a change, and a conflict if the host does the same.
            values.put("GIT_OPTIONAL_LOCKS", "0");
        }
        values.putAll(policy.env());
        values.putAll(overriding);
        Set<String> kept = new HashSet<>(policy.keepEnv());
        kept.removeAll(overriding.keySet());
        return compose(values, kept);
    }

    /** Returns whether the first of a command's variables is a TERM for the case that the policy has none. */
    static boolean hasFallbackTerm(Command command) {
        return command.terminal().isPresent()
                && !command.env().containsKey("TERM")
                && !command.keepEnv().contains("TERM");
    }

    /** Returns what a command sets on top of the policy's. */
    static List<byte[]> of(Command command) throws IOException {
        Map<String, String> values = new LinkedHashMap<>();
        if (hasFallbackTerm(command)) {
            values.put("TERM", Objects.requireNonNullElse(System.getenv("TERM"), "xterm"));
        }
        values.putAll(command.env());
        return compose(values, command.keepEnv());
    }

    static byte[] fitting(byte[] string, String what) throws SandboxException {
        if (string.length > LONGEST_STRING) {
            throw new SandboxException(what + " is too long: " + string.length + " bytes, where the kernel's limit is "
                    + LONGEST_STRING + " (E2BIG); pass it through stdin or a file");
        }
        return string;
    }

    static void write(FrameWriter out, List<byte[]> strings) {
        out.putInt(strings.size());
        for (byte[] string : strings) {
            out.putBytes(string);
        }
    }

    private static List<byte[]> compose(Map<String, String> values, Set<String> kept) throws IOException {
        Map<String, byte[]> variables = new LinkedHashMap<>();
        for (Map.Entry<String, String> value : values.entrySet()) {
            byte[] assignment = (value.getKey() + "=" + value.getValue()).getBytes(StandardCharsets.UTF_8);
            variables.put(value.getKey(), fitting(assignment, "the variable " + Text.printable(value.getKey())));
        }
        if (!kept.isEmpty()) {
            keep(kept, variables);
        }
        return List.copyOf(variables.values());
    }

    /** System.getenv() has passed through the locale; these are the bytes. */
    private static void keep(Set<String> names, Map<String, byte[]> variables) throws IOException {
        try (InputStream in = new FileInputStream("/proc/self/environ")) {
            for (String raw : new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).split("\0", -1)) {
                byte[] assignment = raw.getBytes(StandardCharsets.ISO_8859_1);
                String name = new String(assignment, 0, Math.max(raw.indexOf('='), 0), StandardCharsets.UTF_8);
                if (names.contains(name)) {
                    variables.put(name, assignment);
                }
            }
        }
    }
}
