package cage.shell.verbs;

import cage.api.Network;
import cage.api.PolicyOption;
import cage.api.SandboxPolicy;
import cage.shell.VerbCaller;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;

/** The options that make up a policy: {@code --profile}, and one for each row of {@link PolicyOption#all()}. */
final class PolicyArguments {
    /** Set by {@code bin/cage}, which changes LC_ALL for the JVM: {@code =} and the caller's value, or empty. */
    private static final String CALLER_LOCALE = "cage.cli.LC_ALL";

    private static final String LOCALE = "LC_ALL";

    private static final List<String> OF_A_FILTERED_NETWORK = List.of(
            "--allow-host", "--deny-host", "--host-service", "--publish", "--secret", "--network-log", "--own-gateway");

    private PolicyArguments() {}

    static void define(CommandSpec model) {
        model.addOption(Arguments.option(
                "--profile", "NAME|FILE", "Starts from a policy in a TOML file, which the other options override."));
        PolicyOption.all().forEach(option -> define(model, option));
    }

    static void define(CommandSpec model, PolicyOption option) {
        String name = "--" + option.name();
        String help = option.description() + (option.repeatable() ? " Repeatable." : "");
        model.addOption(option.flag() ? Arguments.flag(name, help) : Arguments.option(name, option.syntax(), help));
    }

    static SandboxPolicy read(Arguments arguments, VerbCaller caller) throws IOException {
        arguments.once("--profile", "profiles are not merged");
        SandboxPolicy policy = apply(arguments, caller, SandboxPolicy.builder());
        // Applied in order, one would silently undo the other.
        Optional<String> mode = arguments.value("--network").map(String::strip);
        if (mode.isPresent() && !mode.get().equalsIgnoreCase(Network.filtered().mode())) {
            for (String rule : OF_A_FILTERED_NETWORK) {
                arguments.require(
                        !arguments.isGiven(rule),
                        rule + " cannot be used with --network " + mode.get() + ": remove one");
            }
        }
        Optional<String> profile = arguments.value("--profile");
        if (profile.isPresent()) {
            SandboxPolicy.Builder base =
                    caller.services().profiles().load(profile.get(), caller.directory()).toBuilder();
            policy.mounts().forEach(mount -> base.withoutMount(mount.target()));
            policy = apply(arguments, caller, base);
        }
        return withCallerLocale(policy);
    }

    private static SandboxPolicy apply(Arguments arguments, VerbCaller caller, SandboxPolicy.Builder policy)
            throws IOException {
        for (Arguments.Given given : arguments.inOrder()) {
            Optional<PolicyOption> option = PolicyOption.named(given.option().substring("--".length()));
            if (option.isPresent()) {
                Path base = caller.directory();
                try {
                    option.get().apply(policy, given.value(), base);
                } catch (IllegalArgumentException e) {
                    throw new IllegalArgumentException("--" + e.getMessage(), e);
                }
            }
        }
        return policy.build();
    }

    private static SandboxPolicy withCallerLocale(SandboxPolicy policy) {
        String original = System.getProperty(CALLER_LOCALE);
        if (original == null || !policy.keepEnv().contains(LOCALE)) {
            return policy;
        }
        SandboxPolicy.Builder restored = policy.toBuilder().withoutEnv(LOCALE);
        return (original.isEmpty() ? restored : restored.env(LOCALE, original.substring(1))).build();
    }
}
