package cage.core.cow.store.impl;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.folders.UserFolders;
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
            if (Files.exists(candidate)) {
                realIfOwn(candidate).ifPresent(homes::add);
            }
        }
        return homes;
    }

    private static List<Path> candidates() throws IOException {
        Optional<String> chosen = SystemProperties.layerFolder();
        return chosen.isPresent()
                ? List.of(HostPath.of(chosen.get()).toPath())
                : UserFolders.forState("layers", System.getenv());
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
            UserFolders.create(candidate);
        }
        int uid = UserFolders.callerUid();
        return realIfOwn(candidate)
                .orElseThrow(
                        () -> new SandboxException(candidate + " is not a folder that only uid " + uid + " can write"));
    }

    private static Optional<Path> realIfOwn(Path candidate) throws IOException {
        return UserFolders.realIfPrivate(candidate).filter(Files::isDirectory);
    }
}
