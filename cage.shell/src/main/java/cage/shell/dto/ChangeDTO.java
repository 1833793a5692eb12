package cage.shell.dto;

import org.jspecify.annotations.Nullable;

/** A path that changed in a copy-on-write folder. */
public final class ChangeDTO {
    /** The path inside the sandbox. */
    public String path = "";
    /** Such as {@code added}, {@code modified} or {@code removed}. */
    public String kind = "";
    /** Such as {@code file}, {@code folder} or {@code link}. */
    public String type = "";
    /** Where an added or modified link points. */
    public @Nullable String linkTarget;
    /** Why it is applied only when trusted, such as {@code git-hook}. */
    public @Nullable String risk;

    /** Creates an empty one. */
    public ChangeDTO() {}
}
