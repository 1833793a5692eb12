package cage.shell.verbs;

import cage.api.CeilingException;
import cage.api.HostRule;
import cage.api.Network;
import cage.api.Outcome;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import java.util.List;
import java.util.stream.Stream;

/** Says which host a command that failed was denied for want of a rule. Programs report that as an unknown name. */
final class MissingHosts {
    private MissingHosts() {}

    static void explain(VerbCaller caller, Outcome outcome, SandboxPolicy policy, SandboxLauncher launcher) {
        List<String> missing = outcome.deniedHosts().stream()
                .filter(host -> asRule(host).anyMatch(rule -> wouldHelp(rule, policy.network())))
                .toList();
        if (!outcome.succeeded() && !missing.isEmpty()) {
            String host = missing.get(0);
            String remedy = isPastCeiling(host, policy, launcher)
                    ? "the ceiling does not allow " + host
                    : "if the command needs it, add --allow-host " + host;
            Messages.say(
                    caller, "the network denied " + host + (missing.size() > 1 ? " and others" : "") + "; " + remedy);
        }
    }

    private static boolean isPastCeiling(String host, SandboxPolicy policy, SandboxLauncher launcher) {
        try {
            if (!launcher.ceilings().isEmpty()) {
                launcher.check(
                        policy.toBuilder().network(policy.network().allow(host)).build());
            }
            return false;
        } catch (SandboxException e) {
            return e instanceof CeilingException refusal && refusal.key().isPresent();
        }
    }

    /** The sandbox chose the text, and the user may paste it into a shell. */
    private static Stream<HostRule> asRule(String host) {
        try {
            return host.matches("[a-z0-9][a-z0-9._:-]*") && !host.endsWith(".arpa")
                    ? Network.filtered().allow(host).allowed().stream()
                    : Stream.empty();
        } catch (IllegalArgumentException e) {
            return Stream.empty();
        }
    }

    private static boolean wouldHelp(HostRule rule, Network network) {
        String host = rule.host();
        int port = rule.port().orElseThrow();
        return Stream.concat(network.allowed().stream(), network.denied().stream())
                        .noneMatch(other -> other.covers(host, port))
                && network.hostServices().stream()
                        .noneMatch(service -> service.name().equals(host))
                && network.secrets().stream().noneMatch(secret -> secret.host().equals(host) && secret.port() == port);
    }
}
