package cage.image.manifest.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProcessorTest {
    /** It has all of x86-64-v2, and a part of v3. */
    private static final String SANDY_BRIDGE =
            "processor\t: 0\nflags\t\t: fpu sse sse2 pni ssse3 cx16 sse4_1 sse4_2 popcnt xsave avx lahf_lm\n";

    @ParameterizedTest
    @CsvSource({
        "amd64, amd64, '', true",
        "amd64, x86_64, v1, true",
        "amd64, amd64, v2, true",
        "amd64, amd64, v3, false",
        "amd64, amd64, v9, false",
        "amd64, 386, '', false",
        "aarch64, arm64, '', true",
        "aarch64, arm64, v8, true",
        "aarch64, aarch64, 8, true",
        "aarch64, arm64, v9, false",
        "aarch64, arm64, v2, false",
        "aarch64, arm, v8, false"
    })
    void aMachineRunsItsArchitectureInTheVariantsThatItHas(
            String machine, String architecture, String variant, boolean runs, @TempDir Path scratch)
            throws IOException {
        Processor processor = new Processor(machine, Files.writeString(scratch.resolve("cpuinfo"), SANDY_BRIDGE));

        assertThat(processor.runs(ImagePlatform.of("linux", architecture, variant)))
                .isEqualTo(runs);
    }
}
