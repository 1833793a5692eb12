package cage.shell.dto;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A backend on this host, from {@code backends} and {@code doctor}. */
public final class BackendDTO {
    /** The name. */
    public String name = "";
    /** Whether commands use it unless told otherwise. */
    public boolean selected;
    /** Whether every required check passed. */
    public boolean usable;
    /** The isolation that a sandbox gets, whose checks are the required ones. */
    public @Nullable String isolation;
    /** What was tried. */
    public List<CheckDTO> checks = List.of();
    /** The ceilings in force. Only {@code doctor} gives them, for the selected backend, and if they can be read. */
    public @Nullable List<CeilingDTO> ceilings;

    /** Creates an empty one. */
    public BackendDTO() {}
}
