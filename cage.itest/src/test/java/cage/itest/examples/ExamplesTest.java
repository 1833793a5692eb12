package cage.itest.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.api.OutputFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compiles the programs in {@code examples} and runs them on the distribution. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ExamplesTest {
    private static final Path EXAMPLES = Path.of("../examples").toAbsolutePath();
    private static final Path LIB = Path.of("../cage.cli/target/cage/lib").toAbsolutePath();
    private static final Path INDEX =
            Path.of("src/test/python/package-index.py").toAbsolutePath();
    private static final String CLASS_PATH =
            LIB + "/*:" + Path.of("target/pdfbox").toAbsolutePath() + "/*";
    private static final String BIN = System.getProperty("java.home") + "/bin/";

    @TempDir
    static Path classes;

    @TempDir
    Path dir;

    private Path layers;

    /** The temporary folder may be in memory. */
    @BeforeEach
    void makeAStore() throws Exception {
        layers = Files.createTempDirectory(Path.of("/var/tmp"), "cage-itest");
    }

    @AfterEach
    void removeTheStore() throws Exception {
        OutputFiles.delete(layers);
    }

    @BeforeAll
    static void compile() throws Exception {
        List<String> javac = new ArrayList<>(
                List.of(BIN + "javac", "--release", "17", "-proc:none", "-Xlint:all,-classfile,-path", "-Werror"));
        javac.addAll(List.of("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"));
        javac.addAll(List.of("-cp", CLASS_PATH, "-d", classes.toString()));
        javac.addAll(List.of("Convert.java", "Extract.java", "Grader.java", "Workspace.java"));
        run(EXAMPLES, 0, javac);
    }

    @ParameterizedTest
    @ValueSource(strings = {"helper", "jnr"})
    void documentsBecomePdfsAtOnceWithTheHostsFonts(String backend) throws Exception {
        assumeInstalled("soffice", "pdftotext");
        for (String name : List.of("one", "two")) {
            Files.writeString(
                    dir.resolve(name + " x.rtf"),
                    "{\\rtf1{\\fonttbl{\\f0 DejaVu Sans Mono;}}\\f0 Document " + name + "\\par}");
        }
        Files.write(dir.resolve("broken.docx"), new byte[] {'P', 'K', 3, 4, 0, 0, 0, 0, 1, 2, 3});

        String output = example(backend, 1, "Convert", "pdf", "one x.rtf", "broken.docx", "two x.rtf");

        assertThat(output).contains("no PDF from broken.docx");
        assertThat(dir.resolve("pdf").toFile().list()).hasSize(2);
        for (String name : List.of("one", "two")) {
            String pdf = "pdf/" + name + " x.rtf.pdf";
            assertThat(run(dir, 0, List.of("pdftotext", pdf, "-"))).startsWith("Document " + name + "\n");
            assertThat(run(dir, 0, List.of("pdffonts", pdf))).contains("DejaVuSansMono");
        }
    }

    @Test
    void pdfBoxReadsADocumentAndFailsOnAnotherAlone() throws Exception {
        Files.writeString(dir.resolve("broken.pdf"), "no PDF");
        Files.writeString(dir.resolve("letter.pdf"), """
                %PDF-1.4
                1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
                2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
                3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 99]/Contents 4 0 R
                /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
                4 0 obj <</Length 37>> stream
                BT /F 12 Tf 9 9 Td (Dear reader) Tj ET
                endstream endobj
                trailer <</Root 1 0 R>>
                """);

        assertThat(example("helper", 1, "Extract", "broken.pdf", "letter.pdf"))
                .startsWith("no text from broken.pdf")
                .contains("java.io.IOException")
                .endsWith("\nDear reader\n");
    }

    @Test
    void gradesC() throws Exception {
        String program = "#include <stdio.h>\n#include <stdlib.h>\n"
                + "int main(void) { int a, b; scanf(\"%%d %%d\", &a, &b); %s; printf(\"%%d\\n\", a + b); }";
        String hog = "for (int i = 0; i < 1 << 18; i++) *(volatile char *) malloc(4096) = 1; for (;;) {}";
        assertVerdicts("helper", ".c", program, "for (;;) {}", hog);
    }

    @Test
    void gradesJava() throws Exception {
        assumeInstalled("javac");
        String program =
                "public class Main { public static void main(String[] x) { var in = new java.util.Scanner(System.in);"
                        + " int a = in.nextInt(), b = in.nextInt(); %s; System.out.println(a + b); } }";
        String hog =
                "var all = new java.util.ArrayList<byte[]>(); while (all.size() < 64) all.add(new byte[16 << 20]); while (a > 0) {}";
        assertVerdicts("helper", ".java", program, "while (a > 0) {}", hog);
    }

    @Test
    void gradesPython() throws Exception {
        assumeInstalled("python3");
        String program = "import time\na, b = map(int, input().split())\n%s\nprint(a + b)\n";
        assertVerdicts("jnr", ".py", program, "time.sleep(50)", "x = b'x' * (1 << 30); time.sleep(50)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"helper", "jnr"})
    void anAgentsWorkOutlivesAFailedBuildAndItsJvm(String backend) throws Exception {
        assumeInstalled("make", "cc");
        Path checkout = Files.createDirectory(dir.resolve("checkout"));
        String source = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";
        Files.writeString(checkout.resolve("main.c"), source);
        Files.writeString(checkout.resolve("Makefile"), "check:\n\tcc -o /tmp/main main.c && /tmp/main\n");

        assertThat(agent(backend, "sed -i s/hello/hi/ main.c", "sed -i s/puts/putz/ main.c; make -s"))
                .contains("putz'")
                .endsWith("""
                        make: *** [Makefile:2: check] Error 1
                        failed: exit 2
                        undoing: modified /repo/main.c
                        kept: modified /repo/main.c
                        """);
        assertThat(agent(backend, "make -s")).isEqualTo("> make -s\nhi\nkept: modified /repo/main.c\n");
        assertThat(changes("--diff")).endsWith("""
                -int main(void) { puts("hello"); }
                +int main(void) { puts("hi"); }
                """);
        assertThat(checkout.resolve("main.c")).hasContent(source);

        changes("--apply");
        assertThat(checkout.resolve("main.c")).hasContent(source.replace("hello", "hi"));
    }

    @Test
    void anAgentReadsNoSecretPlantsNoHookAndOutlivesAFlood() throws Exception {
        Files.createDirectories(dir.resolve("checkout/.git/hooks"));
        Files.writeString(dir.resolve("checkout/.env"), "TOKEN=1\n");

        assertThat(agent("helper", "cat .env", "touch .git/hooks/pre-push", "touch junk; yes $(seq 999)", "touch note"))
                .doesNotContain("TOKEN")
                .contains("Read-only file system", "(limit: max-output)\nundoing: added /repo/junk\n")
                .endsWith("> touch note\nkept: added /repo/note\n");
    }

    @Test
    void anAgentInstallsAPackageFromItsIndexAndReachesNoOtherHost() throws Exception {
        assumeInstalled("python3", "pip", "curl", "openssl");
        Files.createDirectory(dir.resolve("checkout"));
        String fetch = "curl -fs --cacert index.pem -o /dev/null https://%s.example.org/simple/greeting/";
        List<String> command = new ArrayList<>(List.of("unshare", "--net"));
        if (!Files.getAttribute(dir, "unix:uid").equals(0)) {
            command.addAll(List.of("--map-current-user", "--keep-caps"));
        }
        command.addAll(List.of("/usr/bin/python3", INDEX.toString(), "hosts", "checkout/index.pem"));
        List<String> java = java(
                "helper",
                "Workspace",
                "checkout",
                "greeting",
                "pip install --quiet --cert index.pem greeting",
                "python3 -c 'import greeting'",
                fetch.formatted("packages"),
                fetch.formatted("other"));
        java.add(1, "-Djdk.net.hosts.file=hosts");
        command.addAll(java);

        assertThat(run(dir, 0, command))
                .isEqualTo("""
                > pip install --quiet --cert index.pem greeting
                > python3 -c 'import greeting'
                hello from the index
                > %s
                > %s
                failed: exit 6
                """.formatted(fetch.formatted("packages"), fetch.formatted("other")));
    }

    /** The program adds two numbers, and has a place for one further statement. */
    private void assertVerdicts(String backend, String extension, String program, String slow, String hog)
            throws Exception {
        List<String> verdicts = List.of("accepted", "wrong answer", "compile error", "time limit", "memory limit");
        List<String> statements = List.of("", "a += 1", "((", slow, hog);
        Files.writeString(dir.resolve("input"), "3 4\n");
        Files.writeString(dir.resolve("answer"), "7\r\n");
        List<String> arguments = new ArrayList<>(List.of("input", "answer"));
        StringBuilder expected = new StringBuilder();
        for (int i = 0; i < verdicts.size(); i++) {
            Files.writeString(dir.resolve(i + extension), program.formatted(statements.get(i)));
            arguments.add(i + extension);
            expected.append(i + extension + ": " + verdicts.get(i) + "\n");
        }

        assertThat(example(backend, 0, "Grader", arguments.toArray(String[]::new)))
                .isEqualTo(expected.toString());
    }

    private String agent(String backend, String... steps) throws Exception {
        List<String> command = java(backend, "Workspace", "checkout", "greeting");
        command.addAll(List.of(steps));
        return run(dir, 0, command);
    }

    private String changes(String action) throws Exception {
        String cage = LIB.resolveSibling("bin/cage").toString();
        return run(
                dir,
                0,
                List.of("env", "CAGE_JAVA_OPTS=-Dcage.layer.dir=" + layers, cage, "changes", "greeting", action));
    }

    private String example(String backend, int status, String name, String... arguments) throws Exception {
        String output = run(dir, status, java(backend, name, arguments));
        assertThat(dir.resolve("tmp")).isDirectoryNotContaining("glob:**/{convert,grader}*");
        return output;
    }

    private List<String> java(String backend, String name, String... arguments) throws Exception {
        Path temporary = Files.createDirectories(dir.resolve("tmp"));
        List<String> command =
                new ArrayList<>(List.of(BIN + "java", "-XX:TieredStopAtLevel=1", "-Dslf4j.internal.verbosity=ERROR"));
        if (Runtime.version().feature() >= 23) {
            command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"));
        }
        command.add("-Dcage.layer.dir=" + layers);
        command.addAll(List.of(
                "-Dcage.backend=" + backend, "-Djava.io.tmpdir=" + temporary, "-cp", CLASS_PATH + ":" + classes, name));
        command.add(EXAMPLES.resolve(name.toLowerCase(Locale.ROOT) + ".toml").toString());
        command.addAll(List.of(arguments));
        return command;
    }

    private static String run(Path folder, int status, List<String> command) throws Exception {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isEqualTo(status);
        return output;
    }

    /** A sandbox finds only the programs under /usr. */
    private static void assumeInstalled(String... programs) {
        Stream.of(programs)
                .forEach(name -> assumeTrue(Files.isExecutable(Path.of("/usr/bin", name)), name + " is not installed"));
    }
}
