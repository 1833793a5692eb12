package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyOptionTest {
    private static final Path BASE = Path.of("/base/here");

    /** The variables' values are secret, so they are the one option that does not come back. */
    private static final List<PolicyOption> DESCRIBED = PolicyOption.all().stream()
            .filter(option -> !option.name().equals("env"))
            .toList();

    /** Each of these makes the network a filtered one, and is refused on the host's. */
    private static final Set<String> FILTERING =
            Set.of("allow-host", "deny-host", "host-service", "publish", "secret", "network-log", "own-gateway");

    private static final List<List<String>> CONTRADICTIONS =
            List.of(List.of("image", "rootfs"), List.of("fake-root", "user"));

    @Test
    void eachOptionSetsOneThingThatIsComparedCopiedAndDescribed() {
        assertThat(DESCRIBED).map(option -> with(option.name(), sample(option))).doesNotHaveDuplicates();
        for (PolicyOption option : DESCRIBED) {
            SandboxPolicy policy = with(option.name(), sample(option));

            assertThat(policy.toBuilder().build()).isEqualTo(policy).isNotEqualTo(SandboxPolicy.defaults());
            Map<String, List<String>> expected = new HashMap<>(Map.of(option.name(), List.of(sample(option))));
            if (FILTERING.contains(option.name())) {
                expected.put("network", List.of("filtered"));
            }
            assertThat(PolicyOption.describe(policy)).isEqualTo(expected);
        }
    }

    @Property(seed = "20267", tries = 200)
    void anyOptionsInAnyOrderComeBackFromTheirDescription(@ForAll("options") List<PolicyOption> options) {
        SandboxPolicy.Builder builder = SandboxPolicy.builder();
        Set<String> names = new HashSet<>();
        boolean filtered = options.stream().anyMatch(option -> FILTERING.contains(option.name()));
        for (PolicyOption option : options) {
            option.apply(builder, filtered && option.name().equals("network") ? "filtered" : sample(option), BASE);
            names.add(option.name());
        }
        if (filtered) {
            names.add("network");
        }
        SandboxPolicy policy = builder.build();

        assertThat(PolicyOption.describe(policy)).containsOnlyKeys(names);
        assertThat(described(policy)).isEqualTo(policy);
    }

    @Property(seed = "20268")
    void anyPathComesBackFromAMountSpec(@ForAll("paths") String source, @ForAll("paths") String target) {
        SandboxPolicy policy = SandboxPolicy.builder()
                .writable("/s" + source, "/t" + target)
                .tmpfs("/u" + target, 1000)
                .build();

        assertThat(described(policy)).isEqualTo(policy);
    }

    @Property(seed = "20269")
    void anyMountSpecGivesAbsolutePathsOrIsRefusedByName(@ForAll("paths") String spec) {
        try {
            Mount mount = with("ro", spec).mounts().get(0);
            assertThat(List.of(mount.source().orElseThrow().toString(), mount.target()))
                    .allMatch(path -> path.startsWith("/"));
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageMatching("ro: .*");
        }
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            /srv,         /srv,             /srv
            /srv/:/in/,   /srv/,            /in
            .,            /base/here,       /base/here
            ./data:/in,   /base/here/data,  /in
            ../up,        /base/here/../up, /base/up
            a\\:b:/c\\:d, /base/here/a:b,   /c:d
            /a\\b,        /a\\b,            /a\\b
            /a\\\\:/b,    /a\\,             /b
            """)
    void readsAMountSpec(String spec, String source, String target) {
        assertThat(with("ro", spec))
                .isEqualTo(SandboxPolicy.builder().readOnly(source, target).build());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ro             | /a:/b:ro   | ro: expected SRC or SRC:DEST, not "/a:/b:ro"; the option's name says
            rw             | /a:        | rw: expected SRC or SRC:DEST
            tmpfs          | /a:lots    | tmpfs: expected a size
            env            | KEY:secret | env: expected KEY=VALUE; keep-env
            user           | alice      | user: expected a whole number
            user           | 1:2:3      | user: expected a whole number
            isolation      | none       | isolation: expected namespaces, landlock or auto, not "none"
            network        | bridge     | network: expected none, host or filtered
            bind-ports     | 80,,81     | bind-ports: expected a whole number
            allow-syscalls | everything | allow-syscalls: unknown system call group
            processes      | 0          | processes must be from 1
            no-proc        | yes        | no-proc: expected true or false
            """)
    void aRefusalStartsWithTheOption(String name, String value, String message) {
        assertThatIllegalArgumentException().isThrownBy(() -> with(name, value)).withMessageStartingWith(message);
    }

    @Test
    void aVariableKeepsItsValueExactlyAndIsDescribedByName() {
        SandboxPolicy policy = with("env", "A= b=c,d ");

        assertThat(policy.env()).isEqualTo(Map.of("A", " b=c,d "));
        assertThat(PolicyOption.describe(policy)).isEqualTo(Map.of("keep-env", List.of("A")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/srv/", ".", "./data", "../up", "/a/../b"})
    void aBindWithoutATargetKeepsItsNameInTheBuilderAsInTheOption(String source) {
        String name = Path.of(source).toAbsolutePath().normalize().toString();
        SandboxPolicy.Builder option = SandboxPolicy.builder();
        PolicyOption.named("rw").orElseThrow().apply(option, source, Path.of(""));

        assertThat(option.build().mounts()).map(Mount::target).containsExactly(name);
        assertThat(List.of(
                        SandboxPolicy.builder().readOnly(source).build(),
                        SandboxPolicy.builder().readOnly(Path.of(source)).build()))
                .flatMap(SandboxPolicy::mounts)
                .map(mount -> mount.kind() + " " + mount.target())
                .containsExactly("ro " + name, "ro " + name);
        assertThat(List.of(
                        SandboxPolicy.builder().writable(source).build(),
                        SandboxPolicy.builder().writable(Path.of(source)).build()))
                .flatMap(SandboxPolicy::mounts)
                .map(mount -> mount.kind() + " " + mount.target())
                .containsExactly("rw " + name, "rw " + name);
    }

    @Test
    void namespacesThatAreNamedDifferFromTheDefaultWhichCanBeWeaker() {
        assertThat(PolicyOption.describe(with("isolation", " Namespaces")))
                .isEqualTo(Map.of("isolation", List.of("namespaces")));
    }

    @Test
    void anEmptyListOfPortsAllowsNone() {
        assertThat(with("connect-ports", "").network().connectPorts()).contains(List.of());
    }

    @Provide
    Arbitrary<List<PolicyOption>> options() {
        return Arbitraries.shuffle(DESCRIBED)
                .flatMap(all -> Arbitraries.integers().between(0, all.size()).map(count -> all.subList(0, count)))
                .filter(some -> CONTRADICTIONS.stream()
                        .noneMatch(some.stream().map(PolicyOption::name).toList()::containsAll));
    }

    @Provide
    Arbitrary<String> paths() {
        return Arbitraries.of("a", ":", "\\", "/", ".x", " ", ",", "\n", "ż", "🐢")
                .list()
                .ofMaxSize(8)
                .map(parts -> String.join("", parts));
    }

    /** A value other than the default, as {@code describe} writes it. */
    private static String sample(PolicyOption option) {
        return switch (option.syntax()) {
            case "" -> "true";
            case "SRC[:DEST]" -> "/source:/" + option;
            case "DEST[:SIZE]" -> "/scratch:3M";
            case "DIR", "DIR|ARCHIVE" -> "/folder";
            case "KEY", "NAME", "NAME[,NAME]" -> "word";
            case "REF" -> "registry.example.org/tools/python:3.13";
            case "missing|always|never" -> "never";
            case "UID[:GID]" -> "7:8";
            case "namespaces|landlock|auto" -> "auto";
            case "none|host|filtered" -> "host";
            case "HOST[:PORT]" -> "*.example.org:80";
            case "NAME:PORT[=HOST:PORT]" -> "db.test:1=192.0.2.1:2";
            case "[ADDR:]PORT:PORT" -> "127.0.0.1:8080:80";
            case "VAR@HOST[:HEADER]" -> "TOKEN@example.org:443:X-Key";
            case "FILE", "PATH" -> "/file";
            case "PORT[,PORT]|none" -> "80,443";
            case "GROUP[,GROUP]" -> "debug";
            case "TIME" -> "1m30s";
            case "SIZE" -> "3M";
            case "COUNT" -> "9";
            case "CPU[,CPU]" -> "0-3,8";
            case "KEY=VALUE" -> "team=a=b";
            default -> throw new AssertionError("add a sample for " + option.syntax());
        };
    }

    private static SandboxPolicy with(String name, String value) {
        SandboxPolicy.Builder policy = SandboxPolicy.builder();
        PolicyOption.named(name).orElseThrow().apply(policy, value, BASE);
        return policy.build();
    }

    private static SandboxPolicy described(SandboxPolicy policy) {
        SandboxPolicy.Builder copy = SandboxPolicy.builder();
        PolicyOption.describe(policy)
                .forEach((name, values) -> values.forEach(
                        value -> PolicyOption.named(name).orElseThrow().apply(copy, value, Path.of("/elsewhere"))));
        return copy.build();
    }
}
