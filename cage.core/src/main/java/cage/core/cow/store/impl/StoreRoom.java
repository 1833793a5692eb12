package cage.core.cow.store.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.SandboxException;
import cage.api.Units;
import cage.core.host.SystemProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The size of the kept sets, and their limit. Sizing a set takes a walk, so the result is noted in an attribute of its
 * folder. It holds while no sandbox runs there and the folder's time stays the same, which every other change sets.
 */
public final class StoreRoom {
    private static final Logger LOG = LoggerFactory.getLogger(StoreRoom.class);
    private static final String NOTE = "user:cage.size";
    private static final Pattern NOTED = Pattern.compile("(\\d{1,18}) (\\S+) (\\d{1,18}|settled)");

    /** How long the limit goes by an old figure for a workspace that is in use. */
    private static final Duration RECENT = Duration.ofSeconds(10);

    private StoreRoom() {}

    /** Returns a set's size in bytes. */
    public static long sizeOf(Path folder) throws IOException {
        return sizeOf(folder, Duration.ZERO);
    }

    /**
     * Refuses unless the store has room for all the other sets and this one.
     *
     * @param bytes the size that it is about to have
     */
    public static void require(Path folder, long bytes) throws IOException {
        long limit = SystemProperties.storeSize();
        long others = sizeOfOthers(folder, RECENT);
        others = bytes > limit - others ? sizeOfOthers(folder, Duration.ZERO) : others;
        if (bytes > limit - others) {
            throw new SandboxException("the store of kept changes is limited to " + Units.formatSize(limit)
                    + ", and this set needs " + roughly(bytes) + " beside " + roughly(others)
                    + " of others. Apply or discard a set that `cage changes` lists, discard checkpoints, or raise"
                    + " the system property " + SystemProperties.STORE_SIZE);
        }
    }

    /** Java sees a file's length and not its blocks, so holes count, but only up to what the sandbox could write. */
    public static long ofLayers(long lengths, Manifest manifest) {
        return Math.min(lengths, manifest.cowSize());
    }

    /** Adds sizes that a program chose. */
    public static long sum(long one, long other) {
        return one + Math.min(other, Long.MAX_VALUE - one);
    }

    private static long sizeOfOthers(Path folder, Duration age) throws IOException {
        long others = 0;
        for (Path kept : LayerFolder.allKept().values()) {
            others = sum(others, kept.equals(folder) ? 0 : sizeOf(kept, age));
        }
        return others;
    }

    private static long sizeOf(Path folder, Duration age) throws IOException {
        Stat stat = Stat.find(folder);
        if (stat == null) {
            return 0;
        }
        long now = System.currentTimeMillis();
        Matcher note = NOTED.matcher(readNote(folder));
        boolean running = Windows.haveInit(folder);
        if (note.matches()) {
            boolean untouched = note.group(2).equals(stat.modified().toString());
            if (note.group(3).equals("settled")
                    ? untouched
                    : (untouched || running) && Math.abs(now - Long.parseLong(note.group(3))) < age.toMillis()) {
                return Long.parseLong(note.group(1));
            }
        }
        // A change in the same tick would leave the folder's time as it is.
        boolean settled = !running && stat.modified().toEpochMilli() < now - 1000;
        long size = measure(folder);
        try {
            String text = size + " " + stat.modified() + " " + (settled ? "settled" : now);
            Files.setAttribute(folder, NOTE, text.getBytes(ISO_8859_1));
        } catch (IOException e) {
            LOG.debug("cannot note the size of {}", folder, e);
        }
        return size;
    }

    private static String readNote(Path folder) {
        try {
            return Files.getAttribute(folder, NOTE) instanceof byte[] bytes ? new String(bytes, ISO_8859_1) : "";
        } catch (IOException | IllegalArgumentException none) {
            return "";
        }
    }

    private static long measure(Path folder) {
        try (Windows windows = Windows.open(folder, false)) {
            Path top = windows == null ? folder : windows.folder();
            long checkpoints = lengthsIn(top.resolve(LayerFolder.CHECKPOINTS));
            Manifest manifest = Manifest.read(folder);
            long layers = 0;
            int count = manifest.bases().size() + manifest.root().parts().size();
            for (int i = 0; i < count; i++) {
                layers = sum(layers, lengthsIn(top.resolve(Integer.toString(i))));
            }
            return sum(checkpoints, ofLayers(layers, manifest));
        } catch (IOException unreadable) {
            return lengthsIn(folder);
        }
    }

    /** Counts a file with several names once, and leaves out what it cannot reach. */
    private static long lengthsIn(Path top) {
        Map<Object, Long> lengths = new HashMap<>();
        Deque<Path> pending = new ArrayDeque<>(List.of(top));
        while (!pending.isEmpty()) {
            Path path = pending.pop();
            try {
                BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
                if (file.isDirectory()) {
                    Folders.eachChild(path, pending::push);
                } else {
                    lengths.put(file.fileKey(), file.size());
                }
            } catch (IOException e) {
                LOG.trace("a path of a layer is gone or shut", e);
            }
        }
        return lengths.values().stream().reduce(0L, StoreRoom::sum);
    }

    private static String roughly(long bytes) {
        int shift = bytes < 1 << 20 ? 10 : 20;
        return Units.formatSize(Math.min((bytes >> shift) + Long.signum(bytes & ((1L << shift) - 1)), 1L << 40)
                << shift);
    }
}
