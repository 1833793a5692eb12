package cage.image.manifest.impl;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Which platforms a machine runs. */
public final class Processor {
    /** What each level of x86-64 adds to the one before it, from v2 on, in the kernel's words. */
    private static final List<String> LEVELS = List.of(
            "cx16 lahf_lm popcnt pni sse4_1 sse4_2 ssse3",
            "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave",
            "avx512f avx512bw avx512cd avx512dq avx512vl");

    private final ImagePlatform platform;
    private final Path cpuInfo;

    /** Takes the JVM's name for the architecture, and a file like {@code /proc/cpuinfo}. */
    public Processor(String architecture, Path cpuInfo) {
        platform = ImagePlatform.of("linux", architecture, "");
        this.cpuInfo = cpuInfo;
    }

    public boolean runs(ImagePlatform image) throws IOException {
        return (image.os().isEmpty() || image.os().equals(platform.os()))
                && (image.architecture().isEmpty() || image.architecture().equals(platform.architecture()))
                && (image.variant().isEmpty() || hasLevel(image.variant()));
    }

    @Override
    public String toString() {
        return platform.toString();
    }

    private boolean hasLevel(String variant) throws IOException {
        int levels = List.of("v2", "v3", "v4").indexOf(variant) + 1;
        if (levels == 0 || !platform.architecture().equals("amd64")) {
            return false;
        }
        try (Stream<String> lines = Files.lines(cpuInfo, StandardCharsets.ISO_8859_1)) {
            String flags =
                    lines.filter(line -> line.startsWith("flags")).findFirst().orElse("");
            String needed = String.join(" ", LEVELS.subList(0, levels));
            return List.of(flags.split("\\s+")).containsAll(List.of(needed.split(" ")));
        }
    }
}
