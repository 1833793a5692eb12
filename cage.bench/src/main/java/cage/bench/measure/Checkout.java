package cage.bench.measure;

import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A git checkout of small files, a hundred to a folder. It is removed with the run's scratch folder. */
record Checkout(Path folder, int files) {
    static final int EDITED = 10;

    /** A script that changes one file in each of the ten top folders. */
    static final String EDIT = IntStream.range(0, EDITED)
            .mapToObj(i -> "echo edited >>" + fileAt(i))
            .collect(Collectors.joining("; "));

    static Checkout make(Path scratch, int files) throws IOException, InterruptedException {
        Checkout checkout = new Checkout(Files.createTempDirectory(scratch, "checkout"), files);
        for (int i = 0; i < files; i++) {
            Path file = checkout.folder.resolve(fileAt(i));
            if (i % 1000 < EDITED) {
                Files.createDirectories(file.resolveSibling(""));
            }
            Files.writeString(file, "int f" + i + "(void) { return 0; }\n");
        }
        // The last command keeps a checkpoint's own sync from paying for all this.
        checkout.run("sh", "-ec", """
                git init -q
                git config user.name bench; git config user.email bench@example.org; git config gc.auto 0
                git add .; git commit -qm files; git repack -qad
                sync -f .""");
        return checkout;
    }

    /** Runs a command on the host, in the folder. */
    void run(String... command) throws IOException, InterruptedException {
        Processes.finish(new ProcessBuilder(List.of(command))
                .directory(folder.toFile())
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start());
    }

    String name() {
        return String.format(Locale.ROOT, "%,d files", files);
    }

    private static String fileAt(int index) {
        return "module" + index % EDITED + "/part" + index / 1000 + "/f" + index + ".c";
    }
}
