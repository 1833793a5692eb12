package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.SandboxPolicy;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A root that the policy names, and that lies in one folder. */
public abstract sealed class GivenRoot implements Root permits FolderRoot, ImageRoot {
    private static final String BUNDLE = "/etc/ssl/certs/ca-certificates.crt";

    final HostPath folder;
    private final int flags;

    /** @param cached whether the init must keep a cache from removing the folder */
    GivenRoot(HostPath folder, boolean cached) {
        this.folder = folder;
        flags = Protocol.ENTRY_CALLERS | (cached ? Protocol.ENTRY_CACHED : 0);
    }

    /** Returns what to tell a user whose program is not found in it. */
    public abstract String whyProgramsLack();

    /** Returns the entries for the files that name the policy's user and hosts. */
    abstract List<MountEntry> nameFiles(SandboxPolicy policy) throws IOException;

    @Override
    public final List<MountEntry> entries(SandboxPolicy policy) throws IOException {
        List<MountEntry> entries = new ArrayList<>();
        entries.add(
                policy.writableRoot()
                        ? MountEntry.rootPart(folder, "", flags)
                        : MountEntry.bind(folder, "", flags | Protocol.ENTRY_READ_ONLY));
        entries.add(MountTable.emptyDevices());
        entries.addAll(nameFiles(policy));
        if (policy.network().mode().equals("host")) {
            MountTable.addIfPresent(entries, MountTable.RESOLVER);
        }
        if (!policy.network().mode().equals("none") && !TrustStores.hasOne(entries.get(0))) {
            lendTrust(entries, policy);
        }
        return entries;
    }

    static List<MountEntry> filesOf(Map<String, String> files) {
        List<MountEntry> entries = new ArrayList<>();
        for (Map.Entry<String, String> file : files.entrySet()) {
            entries.add(MountEntry.file("/".concat(file.getKey()), file.getValue()));
        }
        return entries;
    }

    /** A mount would be in the way of the package that brings a writable root its own bundle. */
    private void lendTrust(List<MountEntry> entries, SandboxPolicy policy) throws IOException {
        if (!policy.writableRoot()) {
            MountTable.addIfPresent(entries, BUNDLE);
        } else if (Files.isReadable(Path.of(BUNDLE))) {
            entries.add(MountEntry.file(new RootFiles(folder).resolve(BUNDLE), Files.readAllBytes(Path.of(BUNDLE)))
                    .with(Protocol.ENTRY_SEED));
        }
    }
}
