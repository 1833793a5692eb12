package cage.shell.dto;

import java.util.List;

/** An image, or a root that was unpacked from an archive, from {@code cache} and {@code pull}. */
public final class RootDTO {
    /** {@code archive} or {@code image}. */
    public String kind = "";
    /** The SHA-256 of an archive in hexadecimal, or the digest of an image's manifest, such as {@code sha256:…}. */
    public String digest = "";
    /** The archive that it was first unpacked from, or one of an image's references, or empty if it has none. */
    public String source = "";
    /** The references that lead to an image. */
    public List<String> references = List.of();
    /** Where it is. */
    public String folder = "";
    /** The size of its files. */
    public long sizeBytes;
    /** When it was last asked for, in ISO 8601. */
    public String lastUsed = "";

    /** Creates an empty one. */
    public RootDTO() {}
}
