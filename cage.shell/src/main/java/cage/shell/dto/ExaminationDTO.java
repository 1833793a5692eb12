package cage.shell.dto;

import cage.api.Examination;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code doctor} found out about a command. See {@link Examination}. */
public final class ExaminationDTO {
    /** Whether the command started and succeeded. */
    public boolean succeeded;
    /** Why it could not start. */
    public @Nullable String startFailure;
    /** The code that it exited with. */
    public @Nullable Integer exitCode;
    /** The signal that ended it. */
    public @Nullable Integer signal;
    /** What it met. */
    public List<FindingDTO> findings = List.of();
    /** What could not be observed, or was left out. */
    public List<String> gaps = List.of();
    /** The words to add to {@code run}, not quoted. */
    public List<String> options = List.of();
    /** The same as lines of a profile. */
    public List<String> profile = List.of();
    /** The targets of the mounts that have to go for them. */
    public List<String> replaced = List.of();
    /** The whole report, for a person. */
    public String text = "";

    /** Creates an empty one. */
    public ExaminationDTO() {}
}
