import cage.api.Cage;
import cage.api.JavaCommand;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.profile.Profiles;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.apache.pdfbox.Loader;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.text.PDFTextStripper;

/** Prints the text of PDF files. PDFBox is on this program's class path, but it runs only in sandboxes. */
public final class Extract {
    private final JavaCommand parser;
    private final SandboxPolicy policy;

    /** A service makes one of these as it starts, and its threads share it. */
    Extract(SandboxPolicy profile) throws IOException {
        parser = JavaCommand.builder(Parser.class)
                .jvmOptions("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:MaxRAMPercentage=50")
                .jvmOptions("-Dslf4j.internal.verbosity=ERROR")
                .build();
        policy = parser.addTo(profile);
    }

    /** A document that crashes the parser, keeps it busy or fills its heap costs one sandbox. */
    String text(Path pdf) throws IOException, InterruptedException {
        RunResult result = Cage.launcher()
                .run(policy, parser.command().stdin(Redirect.from(pdf)).build());
        if (!result.outcome().succeeded()) {
            throw new IOException("no text from " + pdf + " (" + result.outcome() + "): "
                    + result.stderrText().lines().findFirst().orElse(""));
        }
        return result.stdoutText();
    }

    /** The part that runs inside. */
    public static final class Parser {
        public static void main(String[] args) throws IOException {
            try (PDDocument document = Loader.loadPDF(System.in.readAllBytes())) {
                System.out.write(new PDFTextStripper().getText(document).getBytes(StandardCharsets.UTF_8));
                System.out.flush();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length < 2) {
            System.err.println("usage: Extract PROFILE PDF...");
            System.exit(2);
        }
        Extract service = new Extract(Profiles.load(Path.of(args[0])));
        int status = 0;
        for (String name : List.of(args).subList(1, args.length)) {
            try {
                service.text(Path.of(name)).lines().map(Text::printable).forEach(System.out::println);
            } catch (IOException e) {
                System.err.println(Text.printable(e.getMessage()));
                status = 1;
            }
        }
        System.exit(status);
    }
}
