package cage.image.cache.impl;

import cage.api.Image;
import cage.api.ImageReference;
import cage.archive.cache.CacheEntry;
import cage.image.manifest.impl.RunDefaults;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the cache knows of an image, and the file in which it keeps that. Two are equal if they have the same root. */
public final class CachedImage implements Image {
    private final CacheEntry entry;
    private final Properties info;
    private final Instant lastUsed;
    private final Supplier<List<ImageReference>> references;

    /** Finding the references reads every name in the cache, and a launch does not ask for them. */
    CachedImage(CacheEntry entry, Properties info, Instant lastUsed, Supplier<List<ImageReference>> references) {
        this.entry = entry;
        this.info = info;
        this.lastUsed = lastUsed;
        this.references = references;
    }

    static Properties describe(CacheEntry draft, long size, RunDefaults defaults) throws IOException {
        Properties info = new Properties();
        info.setProperty("size", Long.toString(size));
        info.setProperty("directory", defaults.directory());
        info.setProperty("user", defaults.user());
        putList(info, "env.name.", List.copyOf(defaults.env().keySet()));
        putList(info, "env.value.", List.copyOf(defaults.env().values()));
        putList(info, "entrypoint.", defaults.entrypoint());
        putList(info, "command.", defaults.command());
        info.setProperty("properties", Integer.toString(info.size() + 1));
        PropertyFiles.write(draft.info(), info);
        return info;
    }

    /** An image that had lost a line would run as another user, or run another command. */
    static boolean isComplete(Properties info) {
        return Integer.toString(info.size()).equals(info.getProperty("properties"));
    }

    /** Notes another use of an image that is known to be whole. */
    public CachedImage usedAgain(Instant now) {
        entry.touch();
        return new CachedImage(entry, info, now, references);
    }

    CacheEntry entry() {
        return entry;
    }

    @Override
    public String digest() {
        return "sha256:" + entry.digest();
    }

    @Override
    public List<ImageReference> references() {
        return references.get();
    }

    @Override
    public Path folder() {
        return entry.root();
    }

    @Override
    public long size() {
        try {
            return Long.parseLong(info.getProperty("size"));
        } catch (NumberFormatException e) {
            // An entry that is damaged or of another version is listed all the same, so that it can be pruned.
            return 0;
        }
    }

    @Override
    public Instant lastUsed() {
        return lastUsed;
    }

    @Override
    public Map<String, String> env() {
        Map<String, String> env = new LinkedHashMap<>();
        for (String name : list("env.name.")) {
            env.put(name, info.getProperty("env.value." + env.size(), ""));
        }
        return env;
    }

    @Override
    public Optional<String> directory() {
        return stated("directory");
    }

    @Override
    public Optional<String> user() {
        return stated("user");
    }

    @Override
    public List<String> entrypoint() {
        return list("entrypoint.");
    }

    @Override
    public List<String> command() {
        return list("command.");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CachedImage that && entry.path().equals(that.entry.path());
    }

    @Override
    public int hashCode() {
        return entry.path().hashCode();
    }

    @Override
    public String toString() {
        return digest();
    }

    private Optional<String> stated(String key) {
        String value = info.getProperty(key, "");
        return value.isEmpty() ? Optional.empty() : Optional.of(value);
    }

    private List<String> list(String prefix) {
        List<String> items = new ArrayList<>();
        for (String item; (item = info.getProperty(prefix + items.size())) != null; ) {
            items.add(item);
        }
        return List.copyOf(items);
    }

    private static void putList(Properties info, String prefix, List<String> items) {
        for (int i = 0; i < items.size(); i++) {
            info.setProperty(prefix + i, items.get(i));
        }
    }
}
