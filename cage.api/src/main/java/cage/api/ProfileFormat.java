package cage.api;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import org.osgi.annotation.versioning.ProviderType;

/** Policies as TOML profiles. The module {@code cage.profile} provides it, as a service and to {@link ServiceLoader}. */
@ProviderType
public interface ProfileFormat {
    /**
     * Loads a profile from a file, or by its name from {@code $XDG_CONFIG_HOME/cage}. Text that has a slash or ends in
     * {@code .toml} is a file.
     *
     * @param base the folder at which a relative file starts
     * @throws IOException if it cannot be read or is not a valid profile; the message has the line and the remedy
     */
    SandboxPolicy load(String nameOrFile, Path base) throws IOException;

    /**
     * Reads a profile, and leaves the reader open.
     *
     * @param base the folder at which the profile's relative paths start
     */
    SandboxPolicy read(Reader profile, Path base) throws IOException;

    /**
     * Loads a ceiling from a TOML file, and checks its keys and the types of its values.
     *
     * @throws IOException if it cannot be read or is not valid; the message has the line and the remedy
     */
    default Ceiling loadCeiling(Path file) throws IOException {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement loadCeiling");
    }

    /** Like {@link #loadCeiling}, for the properties of the configuration {@code cage.ceiling}. */
    default Ceiling readCeiling(Map<String, ?> properties) throws IOException {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement readCeiling");
    }

    /** Writes options, as {@link PolicyOption#describe} and {@link SandboxInfo#policy()} give them, as a profile. */
    String write(Map<String, List<String>> options);
}
