package cage.shell.dto;

import org.jspecify.annotations.Nullable;

/** One value of a key of a ceiling. */
public final class CeilingEntryDTO {
    /** The key. */
    public String key = "";
    /** The value as an option would have it. A variable is {@code NAME=...}, and an empty list has no text. */
    public String value = "";
    /** The line of the file, from 1. */
    public @Nullable Integer line;

    /** Creates an empty one. */
    public CeilingEntryDTO() {}
}
