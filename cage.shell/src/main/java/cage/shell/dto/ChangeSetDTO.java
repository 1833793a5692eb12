package cage.shell.dto;

import java.util.List;

/** A kept set of changes. */
public final class ChangeSetDTO {
    /** The name under which it is kept. */
    public String name = "";
    /** The host's folders that it changes. */
    public List<String> folders = List.of();
    /** The size of its files. */
    public long sizeBytes;
    /** When its command started, in ISO 8601. */
    public String started = "";

    /** Creates an empty one. */
    public ChangeSetDTO() {}
}
