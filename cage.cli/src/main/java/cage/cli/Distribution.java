package cage.cli;

import java.io.File;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Properties;

/** The folder that {@code bin/cage} runs from. */
final class Distribution {
    private Distribution() {}

    static Optional<Path> lib() {
        String folder = System.getProperty("cage.cli.lib");
        return folder == null ? Optional.empty() : Optional.of(Path.of(folder));
    }

    /** Points jffi and zstd at their ready copies, so that neither needs a temporary folder to write to and map from. */
    static void useReadyLibraries() {
        Optional<Path> lib = lib();
        if (lib.isEmpty()) {
            return;
        }
        Path natives = lib.get().resolve("native");
        Properties properties = System.getProperties();
        properties.putIfAbsent("jffi.boot.library.path", natives.resolve("jni").toString());
        File[] zstd = natives.resolve("linux")
                .resolve(System.getProperty("os.arch"))
                .toFile()
                .listFiles();
        if (zstd != null && zstd.length == 1) {
            properties.putIfAbsent("ZstdNativePath", zstd[0].getPath());
        }
    }
}
