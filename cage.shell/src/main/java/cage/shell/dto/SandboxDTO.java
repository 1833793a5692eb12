package cage.shell.dto;

import cage.api.SandboxInfo;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A live or ended sandbox, from {@code ps} and {@code inspect}. See {@link SandboxInfo}. */
public final class SandboxDTO {
    /** The name. */
    public String name = "";
    /** The supervisor's pid on the host. */
    public @Nullable Long pid;
    /** Such as {@code running}, {@code unresponsive} or {@code ended}. */
    public String state = "";
    /** When it started, in ISO 8601. */
    public @Nullable String started;
    /** How many processes it has, without the init. */
    public @Nullable Integer processes;
    /** The CPU time so far. */
    public @Nullable Long cpuMillis;
    /** What now counts against its memory limit; without one, its resident memory. */
    public @Nullable Long memoryBytes;
    /** The backend that started it. */
    public @Nullable String backend;
    /** The isolation that it has. */
    public @Nullable String isolation;
    /** The main command. */
    public List<String> command = List.of();
    /** The main command's pid on the host. */
    public @Nullable Long commandPid;
    /** The options that differ from the defaults. */
    public Map<String, List<String>> policy = Map.of();
    /** The protections in force. */
    public List<String> layers = List.of();
    /** The default protections that this kernel lacks. */
    public List<String> missingLayers = List.of();
    /** The pid of the JVM that started it. */
    public @Nullable Long callerPid;
    /** The bundle that started it. */
    public @Nullable String callerBundle;
    /** Its labels. */
    public Map<String, String> labels = Map.of();
    /** When it ended, in ISO 8601. */
    public @Nullable String ended;
    /** How it ended. */
    public @Nullable OutcomeDTO outcome;

    /** Creates an empty one. */
    public SandboxDTO() {}
}
