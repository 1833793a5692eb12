package cage.core.plan.impl;

import cage.api.Mount;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.api.Text;
import cage.core.wire.impl.Protocol;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * cage's own folders in a writable bind. A plain cover does not do there: the command could rename a folder above it and
 * put a forgery in its place. So they are hidden as a policy's paths are.
 */
final class ExposedFolders {
    private ExposedFolders() {}

    /** Takes their covers out of a table, and returns their paths inside. */
    static List<String> takeFrom(List<MountEntry> table, SandboxPolicy policy, Confinement confinement)
            throws SandboxException {
        List<String> paths = new ArrayList<>();
        for (Iterator<MountEntry> entries = table.iterator(); entries.hasNext(); ) {
            MountEntry entry = entries.next();
            Mount holder = null;
            for (Mount mount : entry.has(Protocol.ENTRY_COVER) ? policy.mounts() : List.<Mount>of()) {
                holder = entry.isAtOrBeneath(mount.target()) ? mount : holder; // the innermost comes last
            }
            if (holder == null || !holder.kind().equals(Mount.Kind.WRITABLE)) {
                continue;
            }
            if (policy.allowSyscalls().contains(SyscallGroup.NAMESPACES)) {
                throw refusal(holder, entry, "allow-syscalls namespaces");
            }
            if (confinement.endsWithInit()) {
                entries.remove();
                paths.add(entry.target());
            } else if (entry.target().lastIndexOf('/') > holder.target().length()) {
                throw refusal(holder, entry, "no-pid-namespace");
            }
        }
        return paths;
    }

    private static SandboxException refusal(Mount holder, MountEntry cover, String setting) {
        return new SandboxException(Text.printable("rw " + holder.source().orElseThrow() + " holds cage's own "
                + cover.target() + ", which with " + setting
                + " the command could replace; bind a folder beside it, or move cage's with the system property"
                + " cage.system.dir"));
    }
}
