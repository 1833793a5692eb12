package cage.image.manifest.impl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Which bytes a document points to. It has no {@code urls}: a blob comes from its image's source or not at all. */
public record BlobDescriptor(Digest digest, long size) {
    public static BlobDescriptor of(byte[] bytes) {
        return new BlobDescriptor(Digest.of(bytes), bytes.length);
    }

    static BlobDescriptor read(JsonValue json) throws IOException {
        return new BlobDescriptor(json.get("digest").digest(), json.get("size").count());
    }

    /** Returns the bytes, if they are the blob. */
    public byte[] check(byte[] bytes) throws IOException {
        checkSize(bytes.length);
        digest.check("a blob", bytes);
        return bytes;
    }

    /** Returns the file, if it holds the blob. */
    public Path check(Path file) throws IOException {
        checkSize(Files.size(file));
        digest.check("a blob", file);
        return file;
    }

    private void checkSize(long found) throws IOException {
        if (found != size) {
            throw new IOException("the blob " + digest + " is " + (found < size ? "cut short" : "too long")
                    + ": it has " + found + " bytes, and should have " + size);
        }
    }
}
