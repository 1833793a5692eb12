package cage.core.cow.store.impl;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.core.host.SystemProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Chooses the folder that holds this user's layers and kept changes. Keeping is a rename, so they share it. */
public final class LayerHome {
    public static final FileAttribute<?> PRIVATE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

    /** An overlay cannot write to these, except to tmpfs from Linux 6.6, where a layer would take up memory. */
    private static final Set<String> UNFIT = Set.of("tmpfs", "ramfs", "overlay", "nfs", "nfs4", "cifs", "9p", "vfat");

    private LayerHome() {}

    /** Returns the first usable candidate, created if need be, as a real path. */
    public static Path choose(List<Path> sources) throws IOException {
        List<String> refusals = new ArrayList<>();
        for (Path candidate : candidates()) {
            try {
                return prepare(candidate, sources);
            } catch (IOException e) {
                refusals.add(Failures.reason(e));
            }
        }
        throw new SandboxException(String.join("; ", refusals) + ". Set the system property "
                + SystemProperties.LAYER_DIR + " to a folder of your own on a local disk");
    }

    /** Returns every folder that {@link #choose} may have given. */
    static List<Path> all() throws IOException {
        List<Path> homes = new ArrayList<>();
        for (Path candidate : candidates()) {
            if (Files.exists(candidate) && isOwn(candidate)) {
                homes.add(candidate.toRealPath());
            }
        }
        return homes;
    }

    public static int callerUid() throws IOException {
        return (int) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
    }

    private static List<Path> candidates() throws IOException {
        Optional<String> chosen = SystemProperties.layerFolder();
        if (chosen.isPresent()) {
            return List.of(HostPath.of(chosen.get()).toPath());
        }
        String state = System.getenv().getOrDefault("XDG_STATE_HOME", "");
        if (!state.startsWith("/")) {
            state = SystemProperties.home() + "/.local/state";
        }
        List<Path> candidates = new ArrayList<>();
        if (state.startsWith("/")) {
            Path own = HostPath.of(state + "/cage/layers").toPath();
            // Under sudo the variables can name another user's home, where root must leave nothing.
            if (Stat.of(Folders.existingPart(own).toRealPath()).owner() == callerUid()) {
                candidates.add(own);
            }
        }
        candidates.add(Path.of("/var/tmp/cage-layers-" + callerUid()));
        return candidates;
    }

    private static Path prepare(Path candidate, List<Path> sources) throws IOException {
        Path existing = Folders.existingPart(candidate);
        Path real = existing.toRealPath();
        for (Path source : sources) {
            if (real.startsWith(source)) {
                throw new SandboxException(candidate + " is inside the copy-on-write folder " + source);
            }
        }
        String type = Disk.holding(real).type();
        if (UNFIT.contains(type)) {
            throw new SandboxException(candidate + " is on " + type + ", which cannot hold a layer");
        }
        if (!existing.equals(candidate)) {
            Files.createDirectories(candidate, PRIVATE);
        }
        if (!isOwn(candidate)) {
            throw new SandboxException(candidate + " is not a folder that only uid " + callerUid() + " can write");
        }
        return candidate.toRealPath();
    }

    /** In a shared folder, another user may have made this name first, also as a link. */
    private static boolean isOwn(Path candidate) throws IOException {
        int uid = callerUid();
        Stat stat = Stat.of(candidate.toRealPath());
        return Stat.of(candidate).owner() == uid && stat.owner() == uid && stat.isFolder() && (stat.mode() & 0022) == 0;
    }
}
