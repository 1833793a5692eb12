package cage.shell.dto;

/** A root that was unpacked from an archive, from {@code cache}. */
public final class RootDTO {
    /** The SHA-256 of the archive, in hexadecimal. */
    public String digest = "";
    /** The archive that it was first unpacked from. */
    public String source = "";
    /** Where it is. */
    public String folder = "";
    /** The size of its files. */
    public long sizeBytes;
    /** When it was last asked for, in ISO 8601. */
    public String lastUsed = "";

    /** Creates an empty one. */
    public RootDTO() {}
}
