package cage.core.ceiling.impl;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.ProfileFormat;
import cage.core.host.SystemProperties;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The ceilings in force: the one that the system property names, and those of a framework. */
public final class Ceilings {
    private record Named(String name, CeilingSource source) {}

    /** What each source gave, and the same without the files that are named twice. */
    private record Found(List<Ceiling> each, List<Ceiling> distinct) {}

    private final Supplier<Optional<ProfileFormat>> format;
    private volatile List<CeilingSource> configured = List.of();
    private volatile Named byProperty = named("");
    private volatile Found latest = new Found(List.of(), List.of());

    /** Creates one that asks for the format only while there is a ceiling. */
    public Ceilings(Supplier<Optional<ProfileFormat>> format) {
        this.format = format;
    }

    /** Replaces the sources beside the system property, from the next call of {@link #current} on. */
    public void configure(List<CeilingSource> sources) {
        configured = List.copyOf(sources);
    }

    /**
     * Returns the ceilings as they are now, and the same list while none has changed. It costs a stat for each file.
     *
     * @throws CeilingException if one cannot be read
     */
    public List<Ceiling> current() throws CeilingException {
        List<CeilingSource> sources = sources();
        if (sources.isEmpty()) {
            return List.of();
        }
        List<Ceiling> each = new ArrayList<>(sources.size());
        for (CeilingSource source : sources) {
            each.add(read(source));
        }
        Found found = latest;
        return found.each().equals(each) ? found.distinct() : renew(sources, each);
    }

    private List<CeilingSource> sources() {
        String name = SystemProperties.ceiling().orElse(null);
        if (name == null) {
            return configured;
        }
        Named known = byProperty;
        List<CeilingSource> all = new ArrayList<>();
        all.add((known.name().equals(name) ? known : rename(name)).source());
        all.addAll(configured);
        return all;
    }

    private synchronized Named rename(String name) {
        if (!byProperty.name().equals(name)) {
            byProperty = named(name);
        }
        return byProperty;
    }

    private static Named named(String name) {
        return new Named(name, CeilingSource.file(name, "the system property " + Ceiling.PROPERTY));
    }

    private Ceiling read(CeilingSource source) throws CeilingException {
        try {
            return source.read(format.get().orElseThrow(() -> withoutFormat(source)));
        } catch (IOException e) {
            throw new CeilingException("no launch is allowed while a ceiling cannot be read: " + e.getMessage(), e);
        }
    }

    private static IOException withoutFormat(CeilingSource source) {
        return new IOException(
                source instanceof CeilingSource.Unreadable unreadable
                        ? unreadable.reason()
                        : source + ": it needs the module cage.profile; add that, and in OSGi start its bundle");
    }

    private synchronized List<Ceiling> renew(List<CeilingSource> sources, List<Ceiling> each) {
        if (!latest.each().equals(each)) {
            List<Ceiling> distinct = new ArrayList<>();
            for (int i = 0; i < sources.size(); i++) {
                if (!isAmong(sources.get(i), sources.subList(0, i))) {
                    distinct.add(each.get(i));
                }
            }
            latest = new Found(each, List.copyOf(distinct));
        }
        return latest.distinct();
    }

    private static boolean isAmong(CeilingSource source, List<CeilingSource> others) {
        return source instanceof CeilingFile file
                && others.stream().anyMatch(other -> other instanceof CeilingFile earlier && file.isSameAs(earlier));
    }
}
