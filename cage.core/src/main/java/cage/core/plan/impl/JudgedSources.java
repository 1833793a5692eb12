package cage.core.plan.impl;

import cage.api.CeilingException;
import cage.api.HostPath;
import cage.api.Mount;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.core.wire.impl.Protocol;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds a launch to the host paths that a ceiling has judged. They had no link then, so the init follows none, and
 * whatever else resolves one must come out where it started.
 */
public final class JudgedSources {
    private JudgedSources() {}

    /** Marks the entries of a policy's binds, and of a root that is its own folder. */
    static void mark(List<MountEntry> entries, SandboxPolicy policy) throws CeilingException {
        Map<String, Mount> byTarget = new HashMap<>();
        policy.mounts().forEach(mount -> byTarget.put(mount.target(), mount));
        for (int i = 0; i < entries.size(); i++) {
            MountEntry entry = entries.get(i);
            HostPath host = entry.host();
            Mount mount = byTarget.get(entry.target());
            if (host == null || !entry.has(Protocol.ENTRY_CALLERS)) {
                continue;
            }
            if (mount != null && !entry.has(Protocol.ENTRY_ROOT_PART)) {
                require(mount, host.toPath());
                entries.set(i, entry.with(Protocol.ENTRY_NO_LINKS));
            } else if (policy.rootfs().filter(host::equals).isPresent()) {
                entries.set(i, entry.with(Protocol.ENTRY_NO_LINKS));
            }
        }
    }

    /** Refuses a mount whose source was found elsewhere than where it was judged. */
    public static void require(Mount mount, Path found) throws CeilingException {
        HostPath judged = mount.source().orElseThrow();
        if (!judged.toPath().equals(found)) {
            throw new CeilingException(
                    mount.kind().name(),
                    Text.printable("the ceiling allowed " + mount.kind() + " " + judged + ", which has come to lead to "
                            + HostPath.of(found) + "; launch again once nothing changes the links on its way"));
        }
    }
}
