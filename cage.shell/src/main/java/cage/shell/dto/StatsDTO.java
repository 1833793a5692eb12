package cage.shell.dto;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a live sandbox uses, from {@code stats}. One that does not answer has only its name and state. */
public final class StatsDTO {
    /** The name. */
    public String name = "";
    /** Such as {@code running} or {@code unresponsive}. */
    public String state = "";
    /** The CPU use between two samples, where 100 is one busy processor. It is null unless both saw this sandbox. */
    public @Nullable Double cpuPercent;
    /** The CPU time so far. */
    public @Nullable Long cpuMillis;
    /** What now counts against its memory limit; without one, its resident memory. */
    public @Nullable Long memoryBytes;
    /** The limit on its memory. */
    public @Nullable Long memoryLimitBytes;
    /** How many processes it has, without the init. */
    public @Nullable Integer processes;
    /** Its labels. */
    public Map<String, String> labels = Map.of();

    /** Creates an empty one. */
    public StatsDTO() {}
}
