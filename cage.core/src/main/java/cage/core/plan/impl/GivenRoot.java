package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.RootCache;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.core.spi.Extensions;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A root that the policy names: a folder, or an archive that the cache unpacks into one. */
public final class GivenRoot implements Root {
    private final HostPath given;
    private final HostPath folder;
    private final Extensions extensions;

    private GivenRoot(HostPath given, HostPath folder, Extensions extensions) {
        this.given = given;
        this.folder = folder;
        this.extensions = extensions;
    }

    static GivenRoot of(HostPath given, Extensions extensions) throws IOException {
        return new GivenRoot(given, folderOf(given, extensions), extensions);
    }

    /** Returns the path that the policy has. */
    public HostPath given() {
        return given;
    }

    @Override
    public List<MountEntry> entries(SandboxPolicy policy) throws IOException {
        boolean cached = !folder.equals(given) && Files.exists(folder.toPath().resolveSibling("root.use"));
        List<MountEntry> entries = new ArrayList<>();
        entries.add(MountEntry.bind(
                folder, "", Protocol.ENTRY_READ_ONLY | Protocol.ENTRY_CALLERS | (cached ? Protocol.ENTRY_CACHED : 0)));
        // Its own /dev may hold anything.
        entries.add(new MountEntry(Protocol.MOUNT_TMPFS, Protocol.ENTRY_READ_ONLY, null, "0755", "/dev", 1 << 20));
        for (Map.Entry<String, String> file : NameFiles.ofGivenRoot(policy).entrySet()) {
            entries.add(MountEntry.file("/".concat(file.getKey()), file.getValue()));
        }
        if (policy.network().mode().equals("host")) {
            MountTable.addIfPresent(entries, MountTable.RESOLVER);
        }
        if (!policy.network().mode().equals("none") && !TrustStores.hasOne(entries.get(0))) {
            MountTable.addIfPresent(entries, "/etc/ssl/certs/ca-certificates.crt");
        }
        return entries;
    }

    @Override
    public boolean isCurrent() throws IOException {
        return folder.equals(folderOf(given, extensions));
    }

    private static HostPath folderOf(HostPath root, Extensions extensions) throws IOException {
        if (Files.isDirectory(root.toPath()) || !Files.exists(root.toPath())) {
            return root;
        }
        String subject = "the root " + Text.printable(root.toString());
        if (!Files.isRegularFile(root.toPath())) {
            throw new SandboxException(subject
                    + " is neither a folder nor a regular file; save an archive that comes through a pipe to a file");
        }
        RootCache cache = extensions
                .rootCache()
                .orElseThrow(() -> new SandboxException(
                        subject + " is a file, not a folder; to use a tar file, install the module cage.archive"));
        return HostPath.of(unpack(cache, root.toPath()));
    }

    /** Unpacking can be interrupted, and starting cannot. */
    private static Path unpack(RootCache cache, Path archive) throws IOException {
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted();
                try {
                    return cache.unpack(archive, bytes -> {});
                } catch (IOException e) {
                    if (!Thread.currentThread().isInterrupted()) {
                        throw e;
                    }
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
