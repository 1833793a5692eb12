package cage.itest.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** A folder with the files that the manual's examples name, and with {@code cage} in it and on the PATH. */
record Desk(Path folder) {
    static final Path DISTRIBUTION = Page.PROJECT.resolve("cage.cli/target/cage");
    static final String PDF = """
            %PDF-1.4
            1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
            2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
            3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>> endobj
            trailer <</Root 1 0 R>>
            """;

    record Result(int status, String output) {}

    /** Makes a new one, which also has the profiles that the page shows under a file name. */
    static Desk in(Path parent, Page page) throws IOException {
        Path folder = Files.createTempDirectory(parent, "desk");
        Path in = Files.createDirectory(folder.resolve("in"));
        Files.createDirectory(folder.resolve("out"));
        Files.createDirectory(folder.resolve("fonts"));
        Files.writeString(in.resolve("a.txt"), "b\na\n");
        Files.writeString(in.resolve("a.pdf"), PDF);
        Files.copy(Files.writeString(in.resolve("main.c"), "int old; int main(void) {}\n"), folder.resolve("main.c"));
        Path script = Files.writeString(folder.resolve("cage"), "#!/bin/sh\nexec cage \"$@\"\n");
        assertThat(script.toFile().setExecutable(true)).isTrue();
        for (Page.Block block : page.blocks()) {
            if (block.language().equals("toml") && block.name().endsWith(".toml")) {
                Files.writeString(folder.resolve(block.name().replaceFirst(".*# ", "")), block.text());
            }
        }
        return new Desk(folder);
    }

    /** Returns a builder of a process that works here, finds this JVM as {@code java}, and writes to a log. */
    ProcessBuilder prepare(Path log, String... command) {
        String javaHome = System.getProperty("java.home");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectOutput(log.toFile())
                .redirectErrorStream(true);
        builder.environment()
                .merge("PATH", DISTRIBUTION + "/bin:" + javaHome + "/bin", (path, bin) -> bin + ":" + path);
        builder.environment().put("JAVA_HOME", javaHome);
        builder.environment().put("no_proxy", "127.0.0.1");
        return builder;
    }

    Result run(String... command) throws IOException, InterruptedException {
        Path log = Files.createTempFile(folder.getParent(), "output", "");
        Process process = prepare(log, command).start();
        try {
            assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("it ends").isTrue();
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
        return new Result(process.exitValue(), Files.readString(log));
    }

    /** Returns the output of a command that must succeed. */
    String output(String... command) throws IOException, InterruptedException {
        Result result = run(command);
        assertThat(result.status()).as(result.output()).isZero();
        return result.output();
    }
}
