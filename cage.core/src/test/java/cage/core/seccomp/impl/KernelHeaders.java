package cage.core.seccomp.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.core.host.Architecture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The kernel's headers for a processor, through gcc. */
public final class KernelHeaders {
    private KernelHeaders() {}

    /** Returns what gcc prints, which must succeed. Skips the test if that processor's headers are not installed. */
    public static String gcc(Architecture architecture, String source, String... options) throws Exception {
        List<String> command = new ArrayList<>(List.of("gcc", "-xc", "-"));
        command.addAll(List.of(options));
        if (!Architecture.current().equals(Optional.of(architecture))) {
            Path headers = Path.of("/usr", architecture.folder() + "-linux-gnu", "include");
            assumeTrue(Files.exists(headers.resolve("asm/unistd.h")), "no kernel headers in " + headers);
            command.add("-I" + headers);
        }
        Process gcc = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (var input = gcc.getOutputStream()) {
            input.write(source.getBytes(UTF_8));
        }
        String output = new String(gcc.getInputStream().readAllBytes(), UTF_8);
        assertThat(gcc.waitFor()).as(output).isZero();
        return output;
    }
}
