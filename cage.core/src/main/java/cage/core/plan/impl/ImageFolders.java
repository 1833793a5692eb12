package cage.core.plan.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import cage.api.SandboxPolicy;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Makes a folder of an image writable for one sandbox, without hiding what the image has in it. */
final class ImageFolders {
    /** The start-up files of a shell are copied, which takes a tenth of the time of an overlay. */
    private static final int MOST_COPIES = 8;

    private static final int LONGEST_COPY = 16 << 10;

    private final RootFiles files;
    private final boolean mayCopy;
    private final Map<String, List<MountEntry>> known = new ConcurrentHashMap<>();

    /** @param mayCopy false if paths are hidden or protected, which a copy would escape */
    ImageFolders(RootFiles files, boolean mayCopy) {
        this.files = files;
        this.mayCopy = mayCopy;
    }

    /** Returns entries that keep what is written there in memory, or none if the image has a file there. */
    List<MountEntry> inMemory(String target, String mode) throws IOException {
        List<MountEntry> entries = known.get(target);
        if (entries == null) {
            entries = List.copyOf(plan(target, mode));
            known.put(target, entries);
        }
        return entries;
    }

    private List<MountEntry> plan(String target, String mode) throws IOException {
        String path = files.placeForFolder(target).orElse(null);
        if (path == null) {
            return List.of();
        }
        Path folder = files.onHost(path);
        if (!Files.isDirectory(folder)) {
            return List.of(MountEntry.tmpfs(path, mode, SandboxPolicy.DEFAULT_TMPFS_SIZE));
        }
        List<Path> children;
        try (Stream<Path> listing = Files.list(folder)) {
            children = listing.limit(MOST_COPIES + 1).toList();
        }
        List<MountEntry> entries =
                new ArrayList<>(List.of(MountEntry.tmpfs(target, mode, SandboxPolicy.DEFAULT_TMPFS_SIZE)));
        for (Path child : children) {
            if (!mayCopy || children.size() > MOST_COPIES || !isPlain(child)) {
                return List.of(MountEntry.scratch(HostPath.of(folder), target, SandboxPolicy.DEFAULT_TMPFS_SIZE));
            }
            entries.add(MountEntry.file(target + "/" + child.getFileName(), Files.readAllBytes(child))
                    .with(Protocol.ENTRY_PLACED));
        }
        return entries;
    }

    /** Whether a copy that the init makes would be like it. */
    private static boolean isPlain(Path file) throws IOException {
        PosixFileAttributes status = Files.readAttributes(file, PosixFileAttributes.class, NOFOLLOW_LINKS);
        return status.isRegularFile()
                && status.size() <= LONGEST_COPY
                && status.permissions().contains(PosixFilePermission.OTHERS_READ)
                && !status.permissions().contains(PosixFilePermission.OWNER_EXECUTE)
                && String.valueOf(file.getFileName()).chars().allMatch(c -> c < 0x80);
    }
}
