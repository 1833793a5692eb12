package cage.shell.dto;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A kept set of changes. */
public final class ChangeSetDTO {
    /** The name under which it is kept. */
    public String name = "";
    /** The host's folders that it changes. */
    public List<String> folders = List.of();
    /** The size of its files and checkpoints. */
    public long sizeBytes;
    /** When its command started, or for a workspace its first one, in ISO 8601. */
    public String started = "";
    /** The name of the sandbox that runs in it now. */
    public @Nullable String sandbox;

    /** Creates an empty one. */
    public ChangeSetDTO() {}
}
