package cage.shell.dto;

import cage.api.Finding;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One thing that a command met in its sandbox. See {@link Finding}. */
public final class FindingDTO {
    /** Its kind, such as {@code hidden-path}. */
    public String kind = "";
    /** The path, call, address or limit. */
    public String subject = "";
    /** What happened. */
    public String detail = "";
    /** The words that would remove it, not quoted. */
    public List<String> options = List.of();
    /** What those would hand to the command. */
    public @Nullable String warning;
    /** Whether that is too much to suggest. */
    public boolean withheld;
    /** Whether programs usually do without it. */
    public boolean minor;

    /** Creates an empty one. */
    public FindingDTO() {}
}
