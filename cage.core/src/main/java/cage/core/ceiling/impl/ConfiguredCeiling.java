package cage.core.ceiling.impl;

import cage.api.Ceiling;
import cage.api.ProfileFormat;
import cage.api.Text;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One state of a configuration, which is read when it is first needed, since cage.profile may start later. */
final class ConfiguredCeiling implements CeilingSource {
    private final String pid;
    private final Map<String, ?> properties;
    private @Nullable Ceiling ceiling;

    ConfiguredCeiling(String pid, Map<String, ?> properties) {
        this.pid = pid;
        this.properties = Map.copyOf(properties);
    }

    @Override
    public synchronized Ceiling read(ProfileFormat format) throws IOException {
        if (ceiling == null) {
            ceiling = format.readCeiling(properties);
        }
        return ceiling;
    }

    @Override
    public String toString() {
        return "ceiling configuration " + Text.printable(pid);
    }
}
