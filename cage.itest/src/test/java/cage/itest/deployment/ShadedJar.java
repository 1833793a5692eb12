package cage.itest.deployment;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Merges jars as docs/deployment.md has the shade plugin do it: services are joined, and signatures are left out. */
final class ShadedJar {
    private static final Pattern LEFT_OUT =
            Pattern.compile(".*/|.*module-info\\.class|META-INF/(MANIFEST\\.MF|INDEX\\.LIST|[^/]*\\.(SF|RSA|DSA))");

    private ShadedJar() {}

    static Path write(Path target, List<Path> jars) throws IOException {
        Map<String, byte[]> entries = new LinkedHashMap<>();
        for (Path jar : jars) {
            try (ZipFile zip = new ZipFile(jar.toFile())) {
                for (ZipEntry entry : Collections.list(zip.entries())) {
                    String name = entry.getName();
                    if (!LEFT_OUT.matcher(name).matches()) {
                        entries.merge(
                                name,
                                zip.getInputStream(entry).readAllBytes(),
                                (first, next) -> name.startsWith("META-INF/services/") ? joined(first, next) : first);
                    }
                }
            }
        }
        try (ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(target)))) {
            out.setLevel(Deflater.NO_COMPRESSION);
            for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
                out.putNextEntry(new ZipEntry(entry.getKey()));
                out.write(entry.getValue());
            }
        }
        return target;
    }

    private static byte[] joined(byte[] first, byte[] next) {
        return (new String(first, StandardCharsets.UTF_8) + "\n" + new String(next, StandardCharsets.UTF_8))
                .getBytes(StandardCharsets.UTF_8);
    }
}
