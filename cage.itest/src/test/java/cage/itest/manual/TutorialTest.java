package cage.itest.manual;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.itest.manual.Page.Block;
import cage.itest.manual.TutorialServer.Answer;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds the service of {@code docs/tutorial.md} from the page's listings, types what the page types, and tries more. */
class TutorialTest {
    static final String PAGE = "tutorial.md";

    private static final String PORT = "8080";
    private static final int MAX_UPLOAD = 10 << 20;
    private static final Answer NO_PICTURE = Answer.refusal(422, "the PDF gave no picture");
    private static final Answer NO_PDF = Answer.refusal(422, "the upload is not a readable PDF");

    private static Page page;
    private static TutorialProject project;

    /** A line of a transcript, and what it prints. */
    private record Typing(String line, String output) {
        static List<Typing> of(Block transcript) {
            List<Typing> typings = new ArrayList<>();
            for (String typing : transcript.text().substring("$ ".length()).split("(?m)^\\$ ")) {
                String[] parts = typing.split("\n", 2);
                typings.add(new Typing(parts[0], parts[1]));
            }
            return typings;
        }
    }

    @BeforeAll
    static void build(@TempDir Path scratch) throws Exception {
        for (String program : List.of("pdftoppm", "curl")) {
            assumeTrue(Files.isExecutable(Path.of("/usr/bin", program)), program + " is not installed");
        }
        page = Page.read(Page.PROJECT.resolve("docs").resolve(PAGE));
        project = TutorialProject.build(page, scratch);
    }

    @Test
    void thePomNamesWhatTheBuildInstalls() throws Exception {
        Pom parent = Pom.ofModule(".");
        List<Pom.Dependency> dependencies = Pom.read(project.file("pom.xml")).dependencies();

        assertThat(dependencies).isNotEmpty().allSatisfy(dependency -> {
            if (dependency.artifact().equals("slf4j-simple")) {
                assertThat(dependency.group()).isEqualTo("org.slf4j");
                assertThat(dependency.version()).isEqualTo(parent.text("//dependency[artifactId='slf4j-api']/version"));
            } else {
                assertThat(dependency.group()).isEqualTo(parent.text("/project/groupId"));
                assertThat(dependency.artifact())
                        .isEqualTo(Pom.ofModule(dependency.artifact()).text("/project/artifactId"));
                assertThat(dependency.version()).isEqualTo(parent.text("/project/version"));
            }
        });
    }

    @Test
    void onlyTheInstallationAndTheUnitAreNotTried() {
        assertThat(page.blocks())
                .filteredOn(block -> !block.language().equals("console")
                        && TutorialProject.fileName(block).isEmpty())
                .map(Block::name)
                .containsExactly(
                        PAGE + ": mvn install -DskipTests -pl cage.cli -am",
                        PAGE + ": # /etc/systemd/system/thumbnails.service");
    }

    /** Maven's part is done by {@link TutorialProject}. */
    @Test
    void eachTranscriptPrintsWhatThePageShows() throws Exception {
        List<Typing> typings = page.blocks().stream()
                .filter(block -> block.language().equals("console"))
                .flatMap(block -> Typing.of(block).stream())
                .filter(typing -> !typing.line().startsWith("mvn "))
                .toList();
        List<TutorialServer> servers = new ArrayList<>();
        try {
            String port = "0";
            for (Typing typing : typings) {
                if (typing.line().contains("example.Server")) {
                    TutorialServer server =
                            new TutorialServer(project.desk(), typing.line().replace(PORT, "0"));
                    servers.add(server);
                    port = server.port();
                    assertThat(server.log()).endsWith(typing.output().replace(PORT, port));
                } else {
                    // The distribution has no slf4j-simple, and SLF4J would say so.
                    String output = project.desk()
                            .output("sh", "-c", typing.line().replace(PORT, port))
                            .replaceAll("(?m)^SLF4J.*\n", "");
                    assertThat(output).as(typing.line()).isEqualTo(typing.output());
                }
            }
            assertThat(servers)
                    .hasSize(2)
                    .allSatisfy(server -> assertThat(server.jobs()).isEmpty());
        } finally {
            servers.forEach(TutorialServer::close);
        }
        assertIsAThumbnail(Files.readAllBytes(project.file("page.png")));
    }

    @Test
    void theRealConverterIsHeldToItsLimits() throws Exception {
        try (TutorialServer server =
                start("brief", limits -> limits.replace("cpu-time = \"5s\"", "cpu-time = \"500ms\""))) {
            assertThat(server.post(endlessPdf()))
                    .isEqualTo(Answer.refusal(422, "the PDF passes the limit on cpu-time"));
            assertThat(server.post("")).isEqualTo(NO_PDF);
            assertThat(server.send("GET", BodyPublishers.noBody()).get())
                    .isEqualTo(Answer.refusal(405, "send a PDF with POST"));

            Answer good = server.post(Desk.PDF);
            assertThat(good.type()).isEqualTo("image/png");
            assertIsAThumbnail(good.body().getBytes(ISO_8859_1));
            assertThat(server.jobs()).isEmpty();
        }
    }

    @Test
    void aHijackedConverterGainsNothingAndLeavesNothing() throws Exception {
        Path secret = Files.writeString(project.file("secret"), "secret");
        try (TutorialServer server = startHijacked("hostile")) {
            assertThat(server.post("head -c 2M /dev/zero > /out/page.png").status())
                    .isEqualTo(200);
            assertThat(server.post("truncate -s 2049K /out/page.png")).isEqualTo(NO_PICTURE);
            assertThat(server.post("cat " + secret + " > /out/page.png")).isEqualTo(NO_PDF);
            assertThat(server.post("ln -s " + secret + " /out/page.png")).isEqualTo(NO_PICTURE);
            assertThat(server.post("mkdir -p /out/a/b; ln -s " + secret + " /out/a/b; chmod 0 /out/a/b /out/a"))
                    .isEqualTo(NO_PICTURE);
            assertThat(server.post("exec yes > /out/page.png"))
                    .isEqualTo(Answer.refusal(422, "the PDF passes the limit on file-size"));
            assertThat(server.post("yes")).isEqualTo(Answer.refusal(422, "the PDF passes the limit on max-output"));
            assertThat(server.post("printf 'x\\nforged\\033[2J' >&2; false")).isEqualTo(NO_PDF);

            assertThat(server.log()).contains("x\\nforged\\x1b[2J");
            assertThat(server.jobs()).isEmpty();
            assertThat(secret).hasContent("secret");

            // Neither of these declares its length.
            assertThat(postScriptOf(MAX_UPLOAD, server)).isEqualTo(Answer.picture("whole"));
            assertThat(postScriptOf(MAX_UPLOAD + 1, server))
                    .isEqualTo(Answer.refusal(413, "the upload is larger than 10 MiB"));

            Files.delete(project.file("hostile"));
            assertThat(server.post("true")).isEqualTo(Answer.refusal(500, "the service cannot convert now"));
            assertThat(server.log()).contains("the source must exist on the host");
            assertThat(server.jobs()).isEmpty();
        }
    }

    @Test
    void fourConvertAtOnceInPrivateFoldersAndFinishAfterSigterm() throws Exception {
        String waiting = "mkfifo /out/go; cat /out/go > /out/page.png";
        try (TutorialServer server = startHijacked("waiting")) {
            List<Future<Answer>> answers = new ArrayList<>();
            for (int i = 0; i < 4; i++) {
                answers.add(server.send("POST", BodyPublishers.ofString(waiting)));
            }
            server.await(
                    "four wait",
                    () -> server.jobs().stream()
                                    .filter(job -> Files.exists(job.resolve("out/go")))
                                    .count()
                            == 4);
            assertThat(server.post("true")).isEqualTo(Answer.refusal(503, "the service is busy; try again"));

            server.terminate();
            server.await("it stops", () -> server.log().contains("Stopping"));
            for (Path job : server.jobs()) {
                assertThat(Files.getPosixFilePermissions(job)).isEqualTo(PosixFilePermissions.fromString("rwx------"));
                project.desk().output("sh", "-c", "printf done > \"$0\"", job + "/out/go");
            }
            assertThat(answers).allSatisfy(answer -> assertThat(answer.get()).isEqualTo(Answer.picture("done")));
            assertThat(server.awaitExit()).isEqualTo(143);
            assertThat(server.jobs()).isEmpty();
        }
    }

    private static TutorialServer start(String name, UnaryOperator<String> edit) throws IOException {
        String limits = Files.readString(project.file("thumbnail.toml"));
        String edited = edit.apply(limits);
        assertThat(edited).isNotEqualTo(limits);
        Files.writeString(project.file(name + ".toml"), edited);
        return new TutorialServer(project.desk(), "java -cp 'target/*' example.Server " + name + ".toml 0");
    }

    /** Starts it with a converter, in the file of that name, that runs each upload as a script. */
    private static TutorialServer startHijacked(String name) throws IOException {
        Path converter = Files.writeString(project.file(name), "#!/bin/sh\nexec sh /in/upload.pdf\n");
        assertThat(converter.toFile().setExecutable(true)).isTrue();
        return start(name, limits -> limits + "ro = \"" + name + ":/usr/local/bin/pdftoppm\"\n");
    }

    private static Answer postScriptOf(int size, TutorialServer server) throws Exception {
        String script = "[ $(wc -c < $0) = " + size + " ] && printf whole > /out/page.png; exit\n";
        byte[] upload = (script + " ".repeat(size - script.length())).getBytes(ISO_8859_1);
        return server.send("POST", BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(upload)))
                .get();
    }

    /** A few kilobytes whose page has twenty levels of forms, each of which draws the next ten times. */
    private static String endlessPdf() {
        StringBuilder pdf = new StringBuilder("""
                %PDF-1.4
                1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
                2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
                3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R
                /Resources<</XObject<</Next 5 0 R>>>>>> endobj
                """);
        int last = 24;
        for (int form = 4; form <= last; form++) {
            String content = form < last ? "/Next Do ".repeat(10) : "0 0 9 9 re f";
            pdf.append("""
                    %d 0 obj <</Subtype/Form/BBox[0 0 99 99]/Resources<</XObject<</Next %d 0 R>>>>/Length %d>>
                    stream
                    %s
                    endstream endobj
                    """.formatted(form, form + 1, content.length(), content));
        }
        return pdf + "trailer <</Root 1 0 R>>\n";
    }

    private static void assertIsAThumbnail(byte[] png) throws IOException {
        BufferedImage picture = ImageIO.read(new ByteArrayInputStream(png));
        assertThat(picture).as("a picture").isNotNull();
        assertThat(picture.getWidth()).isEqualTo(512);
    }
}
