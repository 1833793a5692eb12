package cage.shell.dto;

import cage.api.Outcome;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a sandbox or a further command ended, and the content of a report. See {@link Outcome}. */
public final class OutcomeDTO {
    /** The sandbox's name. */
    public String name = "";
    /** The code that the command exited with. */
    public @Nullable Integer exitCode;
    /** The signal that ended the command. */
    public @Nullable Integer signal;
    /** Whether it was killed from outside. */
    public boolean killed;
    /** The option whose limit ended the run, or was exceeded by its end. */
    public @Nullable String limit;
    /** Whether output could not be written to its file. */
    public boolean outputLost;
    /** Whether the limit on processes kept one from starting. */
    public boolean processLimitMet;
    /** The isolation that the sandbox had. */
    public String isolation = "";
    /** The time from the command's start to its end. */
    public long wallMillis;
    /** The CPU time of all processes together. */
    public @Nullable Long cpuMillis;
    /** Where {@link #cpuMillis} comes from. */
    public @Nullable String cpuSource;
    /** The peak memory. */
    public @Nullable Long peakMemoryBytes;
    /** Where {@link #peakMemoryBytes} comes from. */
    public @Nullable String peakMemorySource;
    /** What changed in the copy-on-write folders, if there were any. */
    public @Nullable List<ChangeDTO> changes;

    /** Creates an empty one. */
    public OutcomeDTO() {}
}
