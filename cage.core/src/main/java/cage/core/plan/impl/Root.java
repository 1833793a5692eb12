package cage.core.plan.impl;

import cage.api.HostPath;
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

    /** Returns the one that a policy asks for, as the host has it now. An archive is unpacked first. */
    static Root of(SandboxPolicy policy, Extensions extensions) throws IOException {
        Optional<HostPath> given = policy.rootfs();
        return given.isPresent() ? GivenRoot.of(given.get(), extensions) : DefaultRoot.current();
    }

    /** Returns its mounts, with the files that name the policy's user and hosts. */
    List<MountEntry> entries(SandboxPolicy policy) throws IOException;

    /** Returns false once a new plan would have another, as after a package was installed or an archive replaced. */
    boolean isCurrent() throws IOException;
}
