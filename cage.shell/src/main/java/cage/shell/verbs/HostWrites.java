package cage.shell.verbs;

import cage.api.CeilingException;
import cage.api.Change;
import cage.api.Isolation;
import cage.api.Mount;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** An apply writes to the host what a command chose, so a ceiling must grant it as it would a writable bind. */
final class HostWrites {
    /** Well under what a policy can have. */
    private static final int MOUNTS_AT_ONCE = 500;

    private HostWrites() {}

    /** For a run that is to apply its changes. */
    static void requireGranted(SandboxLauncher launcher, SandboxPolicy policy) throws SandboxException {
        require(
                launcher,
                policy.mounts().stream()
                        .filter(mount -> mount.kind().equals(Mount.Kind.COPY_ON_WRITE))
                        .map(mount -> mount.source().orElseThrow().toPath())
                        .toList());
    }

    static void requireGranted(SandboxLauncher launcher, List<Change> changes) throws SandboxException {
        Set<Path> folders = new HashSet<>();
        for (Change change : changes) {
            Path path = change.hostPath().orElseThrow();
            folders.add(change.type().equals(Change.Type.FOLDER) ? path : Objects.requireNonNull(path.getParent()));
        }
        require(
                launcher,
                folders.stream().filter(folder -> !isBeneath(folder, folders)).toList());
    }

    private static boolean isBeneath(Path folder, Set<Path> others) {
        Path parent = folder.getParent();
        return parent != null && (others.contains(parent) || isBeneath(parent, others));
    }

    private static void require(SandboxLauncher launcher, List<Path> folders) throws SandboxException {
        for (int first = 0; first < folders.size() && !launcher.ceilings().isEmpty(); first += MOUNTS_AT_ONCE) {
            SandboxPolicy.Builder writer = SandboxPolicy.builder().isolation(Isolation.namespaces());
            for (int i = first; i < Math.min(first + MOUNTS_AT_ONCE, folders.size()); i++) {
                writer.writable(folders.get(i), "/" + i);
            }
            try {
                launcher.check(writer.build());
            } catch (CeilingException e) {
                // No sandbox is to start, so the caps on sandboxes do not count.
                if (!e.key().orElse("").equals("total-memory")) {
                    throw new CeilingException("rw", "--apply writes to the host, and " + e.getMessage());
                }
            } catch (SandboxException e) {
                // Nor does it matter whether this host could run one.
            }
        }
    }
}
