package cage.core.plan.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.Secret;
import cage.api.Text;
import java.util.List;

/** Refuses a command that would put a value in the place of a secret's placeholder, as a policy refuses that of itself. */
public final class SecretVariables {
    private SecretVariables() {}

    static void check(Command command, SandboxPolicy policy) throws SandboxException {
        for (Secret secret : policy.network().secrets()) {
            check(command, secret.variable());
        }
    }

    /** Takes a sandbox that was found by name. The description of a long policy is cut, and ends with dots there. */
    public static void check(Command command, SandboxInfo sandbox) throws SandboxException {
        for (String rule : sandbox.policy().getOrDefault("secret", List.of())) {
            if (rule.endsWith("...") && !command.keepEnv().isEmpty()) {
                throw new SandboxException("the sandbox's policy is too long to name all its secrets, and keep-env"
                        + " might show one to the command; use env");
            }
            check(command, rule.substring(0, Math.max(rule.indexOf('@'), 0)));
        }
    }

    private static void check(Command command, String variable) throws SandboxException {
        if (command.env().containsKey(variable) || command.keepEnv().contains(variable)) {
            throw new SandboxException("the variable " + Text.printable(variable)
                    + " is a secret, and env or keep-env would show it to the command; remove one");
        }
    }
}
