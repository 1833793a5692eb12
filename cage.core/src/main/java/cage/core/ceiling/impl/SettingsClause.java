package cage.core.ceiling.impl;

import cage.api.CeilingException;
import cage.api.SandboxPolicy;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The JVM's variables and workspaces that a policy may name, and the settings that a ceiling only supplies. */
final class SettingsClause implements Clause {
    private final Wording wording;
    private final List<String> variables;
    private final List<String> workspaces;
    private final Map<String, String> env = new LinkedHashMap<>();
    private final Map<String, String> labels = new LinkedHashMap<>();
    private final Optional<SandboxPolicy> hostname;
    private final Optional<SandboxPolicy> user;
    private final Optional<String> directory;
    private final boolean noProc;

    SettingsClause(Wording wording) throws CeilingException {
        this.wording = wording;
        variables = wording.all("keep-env", SettingsClause::pattern);
        workspaces = wording.all("keep-changes", SettingsClause::pattern);
        wording.policies("env").forEach(policy -> env.putAll(policy.env()));
        wording.policies("label").forEach(policy -> labels.putAll(policy.labels()));
        hostname = wording.policy("hostname");
        user = wording.policy("user");
        directory = wording.policy("chdir").flatMap(SandboxPolicy::directory);
        noProc = wording.isOn("no-proc");
    }

    /** The operator's labels win, so that they can be trusted. */
    @Override
    public void fill(SandboxPolicy given, SandboxPolicy filled, SandboxPolicy.Builder policy) {
        env.forEach((name, value) -> {
            if (!filled.env().containsKey(name) && !filled.keepEnv().contains(name)) {
                policy.env(name, value);
            }
        });
        labels.forEach(policy::label);
        if (filled.hostname().equals(SandboxPolicy.defaults().hostname())) {
            hostname.ifPresent(named -> policy.hostname(named.hostname()));
        }
        if (!filled.hasUser() && !filled.fakeRoot()) {
            user.ifPresent(named -> policy.user(named.user().uid(), named.user().gid()));
        }
        if (filled.directory().isEmpty()) {
            directory.ifPresent(policy::directory);
        }
        policy.mountProc(filled.mountProc() && !noProc);
    }

    @Override
    public void check(SandboxPolicy policy) throws CeilingException {
        checkVariables(policy.keepEnv());
        require("keep-changes", workspaces, policy.keepChanges().stream().toList());
    }

    void checkVariables(Collection<String> names) throws CeilingException {
        require("keep-env", variables, names);
    }

    Map<String, String> labels() {
        return labels;
    }

    private void require(String key, List<String> patterns, Collection<String> names) throws CeilingException {
        for (String name : names) {
            if (patterns.stream().noneMatch(pattern -> matches(pattern, name))) {
                throw wording.refusal(key, key + " " + name);
            }
        }
    }

    private static boolean matches(String pattern, String name) {
        return pattern.endsWith("*")
                ? name.startsWith(pattern.substring(0, pattern.length() - 1))
                : name.equals(pattern);
    }

    private static String pattern(String text) {
        if (!text.matches("[^*=,\\s]*\\*?")) {
            throw new IllegalArgumentException("expected one name, or the start of names and a *, as in LC_*");
        }
        return text;
    }
}
