package cage.profile;

import cage.api.PolicyOption;
import cage.api.SandboxPolicy;
import cage.profile.impl.TomlProfiles;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Path;

/**
 * Loads a policy from a profile: up to 1 MiB of TOML whose keys are the names of the {@link PolicyOption}s.
 *
 * <pre>{@code
 * SandboxPolicy policy = Profiles.load(Path.of("convert.toml")).toBuilder()
 *         .writable(output, "/out")
 *         .build();
 * }</pre>
 *
 * <p>A profile can show any of the caller's files to a sandbox, so trust it as you trust code. An invalid one is an
 * {@link IOException} that gives the line and the remedy, and never the value of a variable.
 */
public final class Profiles {
    /** The factory PID of the configurations that each register a {@link SandboxPolicy} service. */
    public static final String FACTORY_PID = "cage.policy";

    /** The service property that holds the name of such a policy, as in {@code (cage.policy=grader)}. */
    public static final String NAME_PROPERTY = "cage.policy";

    private Profiles() {}

    /** Loads a file in UTF-8. Its relative host paths start at its folder. */
    public static SandboxPolicy load(Path file) throws IOException {
        return new TomlProfiles().load(file);
    }

    /** Reads a profile whose relative host paths start at the working directory, and leaves the reader open. */
    public static SandboxPolicy read(Reader profile) throws IOException {
        return read(profile, Path.of(""));
    }

    /** Reads a profile whose relative host paths start at {@code base}, and leaves the reader open. */
    public static SandboxPolicy read(Reader profile, Path base) throws IOException {
        return new TomlProfiles().read(profile, base);
    }
}
