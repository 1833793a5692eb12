package cage.shell.dto;

/** A path that changed in a copy-on-write folder. */
public final class ChangeDTO {
    /** The path inside the sandbox. */
    public String path = "";
    /** Such as {@code added}, {@code modified} or {@code removed}. */
    public String kind = "";

    /** Creates an empty one. */
    public ChangeDTO() {}
}
