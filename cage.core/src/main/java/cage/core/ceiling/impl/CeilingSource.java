package cage.core.ceiling.impl;

import cage.api.Ceiling;
import cage.api.HostPath;
import cage.api.ProfileFormat;
import cage.api.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** A place where a ceiling is written. Its {@code toString()} starts a message about it. */
public interface CeilingSource {
    /** Returns the ceiling as it is now, and the same instance while it has not changed. */
    Ceiling read(ProfileFormat format) throws IOException;

    /**
     * Returns the source for a file.
     *
     * @param namedBy what has the name as its value, such as "the system property cage.ceiling"
     */
    static CeilingSource file(String name, String namedBy) {
        try {
            if (name.isBlank()) {
                return unreadable(namedBy + " is empty; name the ceiling's file, or remove it");
            }
            String start = name.startsWith("/") ? "" : HostPath.of(Path.of("").toAbsolutePath()) + "/";
            return new CeilingFile(HostPath.of(start + name), namedBy);
        } catch (IllegalArgumentException e) {
            return unreadable(namedBy + " is " + Text.quoted(name) + ", which is no path; name the ceiling's file");
        }
    }

    /** Returns the source for the properties that a configuration has at this moment. */
    static CeilingSource configuration(String pid, Map<String, ?> properties) {
        return new ConfiguredCeiling(pid, properties);
    }

    /** Returns one that refuses all launches, for a cause and its remedy. */
    static CeilingSource unreadable(String reason) {
        return new Unreadable(reason);
    }

    /** A ceiling that is known or likely to exist, and cannot be had. */
    record Unreadable(String reason) implements CeilingSource {
        @Override
        public Ceiling read(ProfileFormat format) throws IOException {
            throw new IOException(reason);
        }
    }
}
