package cage.core.system.impl;

import cage.api.HostPath;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;

/** Writes the items of a survey into a folder. */
final class TreeWriter {
    static final Set<PosixFilePermission> OPEN = PosixFilePermissions.fromString("rwxr-xr-x");
    private static final Set<PosixFilePermission> READABLE = PosixFilePermissions.fromString("rw-r--r--");

    private TreeWriter() {}

    /** Returns the paths at which the host's own must be mounted. */
    static List<String> write(NavigableMap<Path, Item> items, Path tree) throws IOException {
        List<String> bound = new ArrayList<>();
        for (Map.Entry<Path, Item> entry : items.entrySet()) {
            if (!create(entry.getValue(), tree.resolve(entry.getKey()))) {
                bound.add(HostPath.of(entry.getKey()).toString());
            }
        }
        // Programs compare the time of a cache with that of its folder.
        for (Map.Entry<Path, Item> entry : items.entrySet()) {
            if (entry.getValue() instanceof Item.Folder folder) {
                Files.setLastModifiedTime(tree.resolve(entry.getKey()), folder.time());
            }
        }
        return bound;
    }

    /** Equal digests mean equal trees. */
    static String digest(NavigableMap<Path, Item> items) throws IOException {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            items.forEach((path, item) -> {
                Object facts = item instanceof Item.Content file
                        ? List.of(
                                file.bytes().length,
                                file.executable(),
                                file.time().toMillis())
                        : item instanceof Item.Link link
                                ? link.target()
                                : item instanceof Item.Folder folder
                                        ? folder.time().toMillis()
                                        : "bound";
                digest.update((path + "\0" + facts + "\0").getBytes(StandardCharsets.UTF_8));
                digest.update(item instanceof Item.Content file ? file.bytes() : new byte[0]);
            });
            return HexFormat.of().formatHex(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IOException(e);
        }
    }

    /** Returns false if it made a mere mount point. So it does for a program, where the tree's mount is noexec. */
    private static boolean create(Item item, Path path) throws IOException {
        if (item instanceof Item.Link link) {
            Files.createSymbolicLink(path, link.target());
            return true;
        }
        if (item instanceof Item.Content file) {
            Files.write(path, file.bytes(), StandardOpenOption.CREATE_NEW);
            Files.setPosixFilePermissions(path, file.executable() ? OPEN : READABLE);
            Files.setLastModifiedTime(path, file.time());
            return !file.executable() || Files.isExecutable(path);
        }
        if (item instanceof Item.Bound bound && !bound.folder()) {
            Files.createFile(path);
        } else {
            Files.setPosixFilePermissions(Files.createDirectory(path), OPEN);
        }
        return !(item instanceof Item.Bound);
    }
}
