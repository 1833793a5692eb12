package cage.core.doctor.impl;

import cage.api.HostPath;
import cage.api.Text;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;

/** Absolute paths, as the bytes that they are under any locale. */
final class BytePaths {
    static final Path ROOT = Path.of("/");
    static final int TYPE = 0170000;

    private static final int CHARACTER_DEVICE = 0020000;
    private static final int BLOCK_DEVICE = 0060000;

    private BytePaths() {}

    /** Only a URI can bring any bytes into a {@link Path}. */
    static Path of(byte[] bytes, int length) {
        StringBuilder uri = new StringBuilder("file:///");
        for (int i = 0; i < length; i++) {
            if (bytes[i] != '/') {
                HexFormat.of().toHexDigits(uri.append('%'), bytes[i]);
            } else if (uri.charAt(uri.length() - 1) != '/') {
                uri.append('/');
            }
        }
        return Path.of(URI.create(uri.toString()));
    }

    /** Reads a path that starts at a folder unless it is absolute. */
    static Path of(Path folder, String text) {
        Path path = HostPath.of("/" + text).toPath();
        return (text.startsWith("/") ? path : rebase(path, ROOT, folder)).normalize();
    }

    /** Reads absolute paths that are separated by blanks. */
    static List<Path> list(String paths) {
        return Arrays.stream(paths.strip().split("\\s+")).map(Path::of).toList();
    }

    /** Reads the absolute folders of a variable such as PATH. */
    static List<Path> searchPath(String value) {
        return Arrays.stream(value.split(":"))
                .filter(folder -> folder.startsWith("/"))
                .map(folder -> of(ROOT, folder))
                .toList();
    }

    static int depth(Path path) {
        return path.getNameCount();
    }

    /** Returns the first names of a path. */
    static Path head(Path path, int names) {
        return names <= 0 || depth(path) == 0 ? ROOT : ROOT.resolve(path.subpath(0, Math.min(names, depth(path))));
    }

    static Path parent(Path path) {
        return Objects.requireNonNullElse(path.getParent(), ROOT);
    }

    /** Moves a path from beneath one folder to beneath another. */
    static Path rebase(Path path, Path from, Path to) {
        return path.equals(from) ? to : to.resolve(path.subpath(depth(from), depth(path)));
    }

    static boolean isWithin(Path path, List<Path> folders) {
        return folders.stream().anyMatch(path::startsWith);
    }

    /** Returns the host's path without links, or the path itself if it leads nowhere. */
    static Path real(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            return path;
        }
    }

    /** Returns whether it is a socket, a FIFO or a device. */
    static boolean isSpecial(Path path) {
        return Files.exists(path) && !Files.isRegularFile(path) && !Files.isDirectory(path);
    }

    static boolean isDevice(Path path) {
        int type = mode(real(path)) & TYPE;
        return type == CHARACTER_DEVICE || type == BLOCK_DEVICE;
    }

    /** Returns the mode with the type, or 0. */
    static int mode(Path path) {
        try {
            return (Integer) Files.getAttribute(path, "unix:mode", LinkOption.NOFOLLOW_LINKS);
        } catch (IOException e) {
            return 0;
        }
    }

    /** Returns whether an option can name it, which takes UTF-8. */
    static boolean isText(Path path) {
        return Text.path(path).codePoints().noneMatch(c -> Character.getType(c) == Character.SURROGATE);
    }

    /** Returns it as a part of a mount option. */
    static String escaped(Path path) {
        return Text.path(path).replace("\\", "\\\\").replace(":", "\\:");
    }

    /** Returns it for the middle of a sentence, where a name must not pass for the sentence's own words. */
    static String quoted(Path path) {
        String text = Text.path(path);
        return text.matches("[!#-~]*") ? text : '"' + text.replace("\"", "\\\"") + '"';
    }
}
