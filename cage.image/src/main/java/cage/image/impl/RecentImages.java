package cage.image.impl;

import cage.archive.cache.FileStamp;
import cage.image.cache.impl.CacheKey;
import cage.image.cache.impl.CachedImage;
import cage.image.cache.impl.ImageCache;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Remembers what was found in the cache, which saves a launch most of its system calls. An answer holds while three
 * folders are unchanged: the cache, whose change time follows its owner and mode too, its names, and the entry.
 */
final class RecentImages {
    private static final int MOST = 256;

    private record Answer(String choice, CacheKey key, CachedImage image, Map<Path, String> stamps) {}

    /** A record as the key would generate classes in the first launch. */
    private final Map<String, Answer> answers = new ConcurrentHashMap<>();

    private final Clock clock;

    RecentImages(Clock clock) {
        this.clock = clock;
    }

    /**
     * Returns what {@link #find} would.
     *
     * @param choice the value of the property that chooses the cache
     */
    Optional<CachedImage> recall(String choice, CacheKey key) {
        Answer answer = answers.get(key.text());
        if (answer == null
                || !answer.choice().equals(choice)
                || !answer.key().stamp().equals(key.stamp())) {
            return Optional.empty();
        }
        try {
            for (Map.Entry<Path, String> stamp : answer.stamps().entrySet()) {
                if (!FileStamp.ofFolder(stamp.getKey(), clock).text().equals(stamp.getValue())) {
                    return Optional.empty();
                }
            }
            return Optional.of(answer.image().usedAgain(clock.instant()));
        } catch (IOException e) {
            // The cache itself will tell what is wrong.
            return Optional.empty();
        }
    }

    /**
     * Asks the cache, and keeps the answer.
     *
     * @param folder the cache's path as it was chosen, with any links
     */
    Optional<CachedImage> find(String choice, CacheKey key, Path folder, ImageCache cache) throws IOException {
        Clock before = Clock.fixed(clock.instant(), ZoneOffset.UTC);
        Optional<CachedImage> image = cache.find(key);
        if (image.isPresent()) {
            Map<Path, String> stamps = new LinkedHashMap<>();
            try {
                for (Path witness : ImageCache.witnesses(folder, image.get())) {
                    FileStamp stamp = FileStamp.ofFolder(witness, before);
                    if (!stamp.isSettled()) {
                        return image;
                    }
                    stamps.put(witness, stamp.text());
                }
            } catch (IOException e) {
                // It has just been pruned.
                return image;
            }
            if (answers.size() >= MOST) {
                answers.clear();
            }
            answers.put(key.text(), new Answer(choice, key, image.get(), stamps));
        }
        return image;
    }
}
