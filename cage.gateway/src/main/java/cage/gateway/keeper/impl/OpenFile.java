package cage.gateway.keeper.impl;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * A file that the caller has open. The keeper finds it among the caller's descriptors, because by then the sandbox may
 * have put another in its place.
 *
 * @param identity its device and inode
 */
public record OpenFile(String identity) {
    /** Returns the file that has this name now. */
    public static OpenFile at(Path path, LinkOption... options) throws IOException {
        return new OpenFile(String.valueOf(
                Files.readAttributes(path, BasicFileAttributes.class, options).fileKey()));
    }

    /** Opens it anew for appending. */
    OutputStream reopen(long holder) throws IOException {
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/" + holder + "/fd"))) {
            for (Path descriptor : descriptors) {
                if (isAt(descriptor)) {
                    OutputStream file = Files.newOutputStream(descriptor, StandardOpenOption.APPEND);
                    // It may have been another sandbox's descriptor for the same file, whose number is used again.
                    if (isAt(descriptor)) {
                        return file;
                    }
                    file.close();
                }
            }
        }
        throw new IOException("the network log was replaced while it was being opened");
    }

    private boolean isAt(Path descriptor) {
        try {
            return at(descriptor).identity.equals(identity);
        } catch (IOException closed) {
            return false;
        }
    }
}
