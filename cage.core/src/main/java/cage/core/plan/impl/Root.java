package cage.core.plan.impl;

import cage.api.Command;
import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.spi.Extensions;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** What a sandbox has beneath its policy's mounts. It is chosen once, for a plan. */
public sealed interface Root permits DefaultRoot, GivenRoot {
    /** Gets a root ready. That can take long, so a plan first refuses what it can. */
    interface Source {
        Root get() throws IOException;
    }

    /** Returns the one that a policy asks for, as the host has it now. An archive is unpacked first, and an image pulled. */
    static Root of(SandboxPolicy policy, Extensions extensions) throws IOException {
        if (policy.image().isPresent()) {
            return ImageRoot.of(policy, extensions);
        }
        Optional<HostPath> given = policy.rootfs();
        return given.isPresent() ? FolderRoot.of(given.get(), extensions) : DefaultRoot.current();
    }

    /** Returns what tells it from other roots, in words for the user. */
    String name();

    /** Returns its mounts, with the files that name the policy's user and hosts. */
    List<MountEntry> entries(SandboxPolicy policy) throws IOException;

    /** Returns false once a new plan would have another, as after a package was installed or an archive replaced. */
    boolean isCurrent() throws IOException;

    /** Returns the policy for which it was chosen, with the root's own settings where that has none. */
    default SandboxPolicy complete(SandboxPolicy policy) {
        return policy;
    }

    /** Returns a command that names its program. */
    default Command complete(Command command) throws SandboxException {
        if (!command.usesEntrypoint()) {
            return command;
        }
        return Entrypoints.complete(command, List.of(), List.of(), "a root that is no image");
    }

    /** Returns an entry that puts a read-only file in place of what this root has at its target. */
    default MountEntry over(MountEntry file, SandboxPolicy policy) {
        return file;
    }

    /** Returns the command's home. */
    default String home() {
        return MountTable.HOME;
    }

    /** Returns the entries that give each sandbox a writable folder of its own at a path. */
    default List<MountEntry> privateFolder(String target, String mode) throws IOException {
        return List.of(MountEntry.tmpfs(target, mode, SandboxPolicy.DEFAULT_TMPFS_SIZE));
    }

    /** Returns the entries for the home, and for any other folder that the command is to find. */
    default List<MountEntry> workplaces() throws IOException {
        return privateFolder(home(), "0700");
    }
}
