package cage.itest.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.harness.TestImages;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** The distribution, and the JDK's tools to build on it. */
public final class Build {
    static final Path DISTRIBUTION =
            Path.of("../cage.cli/target/cage").toAbsolutePath().normalize();
    static final Path LIB = DISTRIBUTION.resolve("lib");
    static final Path METRICS = LIB.resolve("metrics");
    static final String TEST_CLASS_PATH = System.getProperty("java.class.path");

    private Build() {}

    static List<Path> jarsIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.toString().endsWith(".jar")).toList();
        }
    }

    /** Returns the reference of an image, with a layer in zstd, whose command prints {@code from an image}. */
    static String image(Path folder) throws IOException, InterruptedException {
        TestImages images = new TestImages(folder.resolve("layout"));
        images.busybox("it", "echo from an image > motd", "--config.cmd=cat", "--config.cmd=/motd");
        String archive = "oci-archive:" + folder.resolve("image.tar");
        images.copy("it", archive, "--dest-compress-format=zstd");
        return archive;
    }

    /** Runs a program, which must succeed, and returns its stdout. Its output passes through files in the folder. */
    static String outputOf(ProcessBuilder program, Path folder) throws IOException, InterruptedException {
        Path stdout = folder.resolve("stdout");
        Path stderr = Files.writeString(folder.resolve("stderr"), "");
        Process process = program.redirectOutput(stdout.toFile())
                .redirectError(stderr.toFile())
                .start();
        try {
            boolean succeeded = process.waitFor(2, TimeUnit.MINUTES) && process.exitValue() == 0;
            assertThat(succeeded)
                    .as("%s%s", Files.readString(stdout), Files.readString(stderr))
                    .isTrue();
        } finally {
            process.destroyForcibly();
        }
        return Files.readString(stdout);
    }

    /** Runs {@code javac} or {@code jar}, which must succeed. */
    public static void tool(String name, Object... arguments) {
        StringWriter messages = new StringWriter();
        PrintWriter out = new PrintWriter(messages, true);
        String[] words = Stream.of(arguments).map(Object::toString).toArray(String[]::new);
        int status = ToolProvider.findFirst(name).orElseThrow().run(out, out, words);
        assertThat(status).as("%s%n%s", name, messages).isZero();
    }
}
