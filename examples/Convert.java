import cage.api.Cage;
import cage.api.Command;
import cage.api.OutputFiles;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.profile.Profiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Converts office documents to PDF with LibreOffice, several at once, each in a sandbox of its own. */
public final class Convert {
    private static final int AT_ONCE = 4;
    private static final int MAX_PDF_BYTES = 100 << 20;

    public static void main(String[] args) throws Exception {
        if (args.length < 3) {
            System.err.println("usage: Convert PROFILE FOLDER DOCUMENT...");
            System.exit(2);
        }
        SandboxPolicy profile = Profiles.load(Path.of(args[0]));
        Path folder = Files.createDirectories(Path.of(args[1]));

        List<Callable<Path>> jobs = new ArrayList<>();
        for (String name : List.of(args).subList(2, args.length)) {
            Path document = Path.of(name);
            Path pdf = folder.resolve(document.getFileName() + ".pdf");
            jobs.add(() -> Files.write(pdf, toPdf(profile, document), StandardOpenOption.CREATE_NEW));
        }

        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
        int status = 0;
        for (Future<Path> job : threads.invokeAll(jobs)) {
            try {
                System.out.println(Text.printable(job.get().toString()));
            } catch (ExecutionException e) {
                System.err.println(Text.printable(e.getCause().toString()));
                status = 1;
            }
        }
        System.exit(status);
    }

    /** The sandbox sees this one document. Its home is new, so no two conversions share LibreOffice's settings. */
    static byte[] toPdf(SandboxPolicy profile, Path document) throws IOException, InterruptedException {
        Path out = Files.createTempDirectory("convert");
        try {
            RunResult result = Cage.launcher()
                    .run(
                            profile.toBuilder()
                                    .readOnly(document, "/in/document")
                                    .writable(out, "/out")
                                    .build(),
                            Command.of(
                                    "soffice",
                                    "--headless",
                                    "--convert-to",
                                    "pdf",
                                    "--outdir",
                                    "/out",
                                    "/in/document"));
            // LibreOffice exits with 0 also when it cannot read the document.
            byte[] pdf = OutputFiles.read(out, MAX_PDF_BYTES).get("document.pdf");
            if (!result.outcome().succeeded() || pdf == null) {
                throw new IOException("no PDF from " + document + " (" + result.outcome() + "): "
                        + result.stderrText().strip());
            }
            return pdf;
        } finally {
            OutputFiles.delete(out);
        }
    }
}
