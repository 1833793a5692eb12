package cage.core.plan.impl;

import cage.api.HostPath;
import cage.core.wire.impl.Protocol;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The parts of the host that its installed programs need, and that hold no secret. What a host lacks is left out. */
final class HostPrograms {
    private static final List<String> TOP = List.of("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32");
    private static final List<String> CONFIGURATION = List.of(
            "/etc/alternatives",
            "/etc/ld.so.cache",
            "/etc/ssl/certs",
            "/etc/pki/ca-trust",
            "/etc/pki/java",
            "/etc/pki/tls/certs",
            "/etc/pki/tls/cert.pem",
            "/etc/ssl/cert.pem",
            "/etc/ca-certificates/extracted",
            "/etc/crypto-policies",
            "/etc/fonts",
            "/etc/libreoffice",
            "/etc/papersize",
            "/etc/services",
            "/etc/protocols",
            "/etc/maven/m2.conf",
            "/etc/maven/logging");
    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Scan(long time, List<MountEntry> entries) {}

    private static volatile @Nullable Scan last;

    private HostPrograms() {}

    /** Looks at the host at most once a second, so that a service sees a package that was installed after it started. */
    static List<MountEntry> entries() throws IOException {
        Scan scan = last;
        if (scan == null || System.nanoTime() - scan.time() > FRESH_NANOS) {
            scan = new Scan(System.nanoTime(), scan());
            last = scan;
        }
        return scan.entries();
    }

    private static MountEntry readOnly(String path) {
        return MountEntry.bind(HostPath.of(path), path, Protocol.ENTRY_READ_ONLY | Protocol.ENTRY_OPTIONAL);
    }

    private static List<MountEntry> scan() throws IOException {
        List<MountEntry> entries = new ArrayList<>();
        for (String name : TOP) {
            Path path = Path.of(name);
            if (!name.equals("/usr") && Files.isSymbolicLink(path)) {
                entries.add(MountEntry.link(name, Files.readSymbolicLink(path).toString()));
            } else if (Files.exists(path)) {
                entries.add(readOnly(name));
            }
        }
        SortedSet<String> configuration = new TreeSet<>(CONFIGURATION);
        Path etc = Path.of("/etc");
        // A listing that fails for want of a descriptor must fail the launch, not pass for an empty one.
        if (Files.isReadable(etc)) {
            try (DirectoryStream<Path> java =
                    Files.newDirectoryStream(etc, entry -> entry.toString().startsWith("/etc/java"))) {
                java.forEach(entry -> configuration.add(entry.toString()));
            }
        }
        for (String name : configuration) {
            if (new File(name).exists()) {
                entries.add(readOnly(name));
            }
        }
        return List.copyOf(entries);
    }
}
