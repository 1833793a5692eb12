package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.RootCache;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.core.spi.Extensions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A root that is a folder of the host, or an archive that the cache unpacks into one. */
final class FolderRoot extends GivenRoot {
    private final HostPath given;
    private final Extensions extensions;

    private FolderRoot(HostPath given, HostPath folder, Extensions extensions) {
        super(folder, !folder.equals(given) && Files.exists(folder.toPath().resolveSibling("root.use")));
        this.given = given;
        this.extensions = extensions;
    }

    static FolderRoot of(HostPath given, Extensions extensions) throws IOException {
        return new FolderRoot(given, folderOf(given, extensions), extensions);
    }

    @Override
    public String name() {
        return "the root " + HostPath.of(given.toPath().toAbsolutePath().normalize());
    }

    @Override
    public String whyProgramsLack() {
        return "the root is " + given + ", which must have bin or usr at its top, not in a further folder";
    }

    /** A package manager needs the root's own accounts, and adds to them. */
    @Override
    List<MountEntry> nameFiles(SandboxPolicy policy) throws IOException {
        if (!policy.writableRoot()) {
            return filesOf(NameFiles.ofGivenRoot(policy));
        }
        List<MountEntry> entries = filesOf(NameFiles.ofHosts(policy));
        entries.addAll(new RootAccounts(new RootFiles(folder), name()).entriesFor(policy, "sandbox", home()));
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
