package cage.shell.dto;

import org.jspecify.annotations.Nullable;

/** One thing that a backend tried on this host. */
public final class CheckDTO {
    /** What was tried. */
    public String name = "";
    /** Whether it worked. */
    public boolean ok;
    /** Whether no sandbox can run without it. */
    public boolean required;
    /** What was found. */
    public String detail = "";
    /** How to fix a failure. */
    public @Nullable String remedy;

    /** Creates an empty one. */
    public CheckDTO() {}
}
