package cage.itest.manual;

import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import cage.itest.manual.Page.Block;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Runs the examples in the README and in {@code docs} as they stand there, and follows the links. */
class ManualTest {
    /** The blocks that are not run, by the start of their name, and why. Those in Java are still compiled. */
    private static final Map<String, String> BLOCKS_NOT_RUN = Map.ofEntries(
            entry("architecture.md: SandboxPolicy + Command", "a diagram"),
            entry("process-model.md: JVM, or its cage-helper", "a diagram"),
            entry("commands.md: NAME   CPU%", "a table, whose form StatsVerbTest checks"),
            entry("CONTRIBUTING.md: .ci/run", "runs this test, and changes the checkout"),
            entry("deployment.md: tar -xzf", "installs on the host; release-check runs the unpacked archive"),
            entry("deployment.md: --enable-native-access", "options for a later JDK, which ExamplesTest gives"),
            entry("examples.md: cd examples", "ExamplesTest runs these programs"),
            entry("examples.md: $ java ", "ExamplesTest runs these programs"),
            entry("examples.md: $ javac ", "ExamplesTest runs these programs"),
            entry("fake-root.md: cage run --rootfs debian", "needs a Debian root; FakeRootContract installs a package"),
            entry("hosts.md: systemd-run", "needs systemd, and starts a unit on the host"),
            entry("hosts.md: FROM ", "needs Docker; DefaultContainerTest runs such a container"),
            entry("hosts.md: apiVersion:", "needs Kubernetes; DefaultContainerTest runs such a container"),
            entry("hosts.md: docker run", "needs Docker"),
            entry("hosts.md: spec:", "needs Kubernetes"),
            entry("hosts.md: install -D", "changes the host, and needs AppArmor"),
            entry(
                    "network.md: cage run --allow-host",
                    "needs a package index, which the contract suite starts for pip"),
            entry("osgi.md: package example;", "KarafTest runs it"),
            entry("osgi.md: feature:repo-add", "needs Karaf, where KarafTest installs the features"),
            entry("osgi.md: # etc/cage.ceiling.cfg", "needs a framework; ConfiguredCeilingTest has such values"),
            entry("osgi.md: @Component", "needs a framework; ListenersTest has such a listener"),
            entry("profiles.md: @Reference", "needs a framework; ConfiguredPolicyTest does the same"),
            entry("profiles.md: profile /srv", "a message, which ProfilesTest checks"),
            entry("roots.md: docker export", "needs Docker and a network"),
            entry("roots.md: sudo debootstrap", "needs root and a network; DebianRootTest runs such a root"),
            entry("testing.md: public class ", "needs the contract suite's framework"));

    /** The lines that are left out of a shell block, by their start, and why. */
    private static final Map<String, String> LINES_NOT_RUN = Map.of(
            "mvn ", "the build that runs this test",
            "cage.itest/", "the suites, which the build runs",
            "cage.bench/", "takes minutes",
            "cage exec --tty NAME", "an editor waits for a person");

    /** A sandbox finds only the programs under /usr, and the build does not need these. */
    private static final List<String> PROGRAMS = List.of("busybox", "pdftotext", "python3");

    /** A comment that says what its line prints. */
    private static final Pattern PRINTS = Pattern.compile("(?m)(?:System\\.out.*// |# .*prints )(.+)$");

    /** A block that is run must not ask a registry. */
    private static final Pattern PULLS =
            Pattern.compile("cage (run|doctor) .*--image[ =](?!oci|docker-archive:)|cage pull ");

    private static final Pattern OWN_NAME = Pattern.compile("--(?:name|keep-changes) (\\S+)");
    private static final String PROMPT = "cage> ";
    private static final String CAGE = Desk.DISTRIBUTION + "/bin/cage";

    @TempDir
    Path scratch;

    @TestFactory
    List<DynamicTest> everyBlockWorks() throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        for (Page page : Page.all()) {
            assertThat(page.prose()).as("fences in %s", page.file()).doesNotContain("```", "~~~");
            if (page.file().endsWith(TutorialTest.PAGE)) {
                continue; // its blocks build on each other
            }
            for (Block block : page.blocks()) {
                if (isRun(block)) {
                    assertThat(block.text()).as(block.name()).doesNotContainPattern(PULLS);
                    tests.add(dynamicTest(block.name(), () -> run(block, Desk.in(scratch, page))));
                } else if (block.language().equals("java")) {
                    tests.add(dynamicTest(block.name(), () -> JavaBlock.compile(block.text(), scratch)));
                }
            }
        }
        return tests;
    }

    @Test
    void whatIsNotRunIsStillInTheManual() throws IOException {
        List<Block> blocks =
                Page.all().stream().flatMap(page -> page.blocks().stream()).toList();

        assertThat(BLOCKS_NOT_RUN.keySet())
                .allMatch(
                        start -> blocks.stream().anyMatch(block -> block.name().startsWith(start)));
        assertThat(LINES_NOT_RUN.keySet())
                .allMatch(start -> blocks.stream()
                        .flatMap(block -> block.text().lines())
                        .anyMatch(line -> line.startsWith(start)));
    }

    @Test
    void everyRelativeLinkLeadsSomewhere() throws IOException {
        for (Page page : Page.all()) {
            for (String link : page.relativeLinks()) {
                String[] parts = link.split("#", 2);
                Path target = parts[0].isEmpty() ? page.file() : page.file().resolveSibling(parts[0]);
                assertThat(target).as("%s in %s", link, page.file()).exists();
                if (parts.length == 2) {
                    assertThat(Page.read(target).anchors())
                            .as("%s in %s", link, page.file())
                            .contains(parts[1]);
                }
            }
        }
    }

    @Test
    void theReadmeLinksToEveryPage() throws IOException {
        List<String> links = Page.read(Page.PROJECT.resolve("README.md")).relativeLinks();

        assertThat(Page.all())
                .map(page -> Page.PROJECT.relativize(page.file()).toString())
                .filteredOn(page -> page.startsWith("docs/"))
                .isNotEmpty()
                .isSubsetOf(links);
    }

    private static boolean isRun(Block block) {
        return BLOCKS_NOT_RUN.keySet().stream().noneMatch(block.name()::startsWith)
                && !(block.language().equals("sh") && script(block).isBlank());
    }

    private static String script(Block block) {
        return block.text()
                .lines()
                .filter(line -> LINES_NOT_RUN.keySet().stream().noneMatch(line::startsWith))
                .collect(joining("\n"));
    }

    private void run(Block block, Desk desk) throws Exception {
        PROGRAMS.stream()
                .filter(block.text()::contains)
                .forEach(name -> assumeTrue(Files.isExecutable(Path.of("/usr/bin", name)), name + " is not installed"));
        String output =
                switch (block.language()) {
                    case "java" -> JavaBlock.compile(block.text(), scratch).run(desk);
                    case "toml" -> load(block.text(), desk);
                    case "sh" -> runScript(script(block), desk, "sh", "-ec");
                    case "gogo" -> runScript(block.text(), desk, CAGE, "shell", "-c");
                    case "console" -> replay(block.text(), desk);
                    default -> fail("give this block a language that is run, or name it here: " + block.name());
                };
        PRINTS.matcher(block.text())
                .results()
                .forEach(comment -> assertThat(output.lines()).contains(comment.group(1)));
    }

    private static String load(String profile, Desk desk) throws Exception {
        Path file = Files.writeString(desk.folder().resolve("block.toml"), profile);
        return profile.startsWith("# ceiling.toml")
                ? desk.output("env", "CAGE_JAVA_OPTS=-Dcage.ceiling=" + file, CAGE, "run", "true")
                : desk.output(CAGE, "run", "--profile", file.toString(), "true");
    }

    /** Types the lines that follow a prompt. The others are the output. */
    private static String replay(String transcript, Desk desk) throws Exception {
        assertThat(transcript).startsWith("$ cage shell\n");
        List<String> lines = transcript.lines().skip(1).toList();
        String typed = lines.stream()
                .filter(line -> line.startsWith(PROMPT))
                .map(line -> line.substring(PROMPT.length()))
                .collect(joining("\n"));
        String output = runScript(typed, desk, CAGE, "shell", "-c");
        assertThat(output.lines())
                .containsExactlyElementsOf(
                        lines.stream().filter(line -> !line.startsWith(PROMPT)).toList());
        return output;
    }

    /** The script's sandboxes and workspaces get names of their own, so that it touches none of the user's. */
    private static String runScript(String script, Desk desk, String... shell) throws Exception {
        assertThat(script)
                .as("a block that changes the host belongs in BLOCKS_NOT_RUN")
                .doesNotContainPattern("(?m)^\\s*(sudo|apt|apt-get|install|sysctl|systemctl|systemd-run|docker) ");
        String suffix = "-" + UUID.randomUUID();
        List<String> names = OWN_NAME.matcher(script)
                .results()
                .map(name -> name.group(1))
                .distinct()
                .toList();
        String renamed = script;
        for (String name : names) {
            renamed = renamed.replaceAll("(?<= )" + Pattern.quote(name) + "(?!\\S)", name + suffix);
        }
        try {
            String output = desk.output(
                    Stream.concat(Stream.of(shell), Stream.of(renamed)).toArray(String[]::new));
            // Gogo goes on after a command that cage refused.
            assertThat(output).doesNotContainPattern("(?m)^cage: (?!the command was ended by its limit)");
            return output.replace(suffix, "");
        } finally {
            for (String name : names) {
                desk.run(CAGE, "kill", name + suffix);
            }
            for (String name : names) {
                if (script.contains("--keep-changes " + name)) {
                    desk.run(CAGE, "changes", name + suffix, "--discard");
                }
            }
        }
    }
}
