package cage.shell.dto;

import cage.api.Ceiling;
import java.util.List;

/** A ceiling in force, from {@code doctor}. See {@link Ceiling}. */
public final class CeilingDTO {
    /** Where it is written. */
    public String source = "";
    /** What it says, in the order in which that is written. */
    public List<CeilingEntryDTO> entries = List.of();

    /** Creates an empty one. */
    public CeilingDTO() {}
}
