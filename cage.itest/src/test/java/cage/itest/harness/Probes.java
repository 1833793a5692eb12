package cage.itest.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Small C programs from {@code src/test/c}, for what a shell cannot do. */
public final class Probes {
    private Probes() {}

    /**
     * Compiles {@code NAME.c} against the C library, once for each run and set of options. Every user can execute the
     * result, and a sandbox sees it through a bind.
     */
    public static synchronized Path compile(String name, String... gccOptions)
            throws IOException, InterruptedException {
        Path folder = Run.own("probes")
                .resolve(Integer.toHexString(List.of(gccOptions).hashCode()));
        Path program = Files.createDirectories(folder).resolve(name);
        // The stage has those without options. A copy belongs to the user of this run.
        Path prebuilt = Run.staged("probes").resolve(name);
        if (!Files.exists(program) && gccOptions.length == 0 && Files.exists(prebuilt)) {
            Files.copy(prebuilt, program);
        }
        if (!Files.exists(program)) {
            List<String> command = new ArrayList<>(List.of("gcc", "-O1", "-Wall", "-Wextra", "-Werror", "-pthread"));
            command.addAll(List.of("-o", program.toString(), Run.staged("c") + "/" + name + ".c"));
            command.addAll(List.of(gccOptions));
            Process gcc = new ProcessBuilder(command).redirectErrorStream(true).start();
            String messages = new String(gcc.getInputStream().readAllBytes(), UTF_8);
            assertThat(gcc.waitFor()).as("%s%n%s", command, messages).isZero();
        }
        return program;
    }
}
