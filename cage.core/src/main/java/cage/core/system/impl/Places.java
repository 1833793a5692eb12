package cage.core.system.impl;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Looks for files on the host. What is missing or closed counts as empty, and any other failure is one. */
final class Places {
    private Places() {}

    /** Returns the existing paths that one of {@link Choice}'s lists names. */
    static List<Path> matching(Path root, String list) throws IOException {
        List<Path> found = new ArrayList<>();
        for (String pattern : Choice.items(list)) {
            collect(root, pattern.split("/", 0), 0, found);
        }
        return found;
    }

    /** A listing that fails for want of a descriptor must fail the launch, not pass for an empty one. */
    static List<Path> children(Path folder) throws IOException {
        List<Path> children = new ArrayList<>();
        if (!Files.isDirectory(folder) || !Files.isReadable(folder)) {
            return children;
        }
        try (DirectoryStream<Path> listing = Files.newDirectoryStream(folder)) {
            listing.forEach(children::add);
        } catch (NoSuchFileException e) {
            return children;
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
        Collections.sort(children);
        return children;
    }

    private static void collect(Path at, String[] names, int next, List<Path> found) throws IOException {
        if (next == names.length) {
            if (Files.exists(at, LinkOption.NOFOLLOW_LINKS)) {
                found.add(at);
            }
            return;
        }
        String pattern = names[next];
        int star = pattern.indexOf('*');
        if (star < 0) {
            collect(at.resolve(pattern), names, next + 1, found);
            return;
        }
        for (Path child : children(at)) {
            String name = child.getFileName().toString();
            if (name.startsWith(pattern.substring(0, star)) && name.endsWith(pattern.substring(star + 1))) {
                collect(child, names, next + 1, found);
            }
        }
    }

    /** Two mount namespaces can share /etc and cover a file in it differently. They must not replace each other's tree. */
    static long hashOfMountsBeneath(Path folder, String mountinfo) {
        String prefix = folder.toString().concat("/");
        long hash = 0;
        for (String line : mountinfo.split("\n", -1)) {
            String[] fields = line.split(" ", 6);
            if (fields.length == 6 && fields[4].startsWith(prefix)) {
                // The device, what is mounted of it, and where.
                hash += List.of(fields[2], fields[3], fields[4]).hashCode();
            }
        }
        return hash;
    }
}
