package cage.core.system.impl;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The default root's {@code /etc}, {@code /var} and {@code /sys}, as the host had them at one time. */
public sealed interface SystemFiles {
    /** Returns false once a package has been installed or removed. It takes a few system calls. */
    boolean seemsCurrent();

    /** Returns false once anything has changed that these files follow. It takes some hundred system calls. */
    boolean isCurrent();

    /**
     * Returns the current files. They are prepared anew only if no JVM of this user has done so.
     *
     * @param generated the content of files that take the place of the host's, by their paths from the root
     */
    static SystemFiles of(Homes homes, Map<String, String> generated) throws IOException {
        return of(Path.of("/"), homes, generated);
    }

    /** The same for the system that lies in a folder. */
    static SystemFiles of(Path root, Homes homes, Map<String, String> generated) throws IOException {
        String view = view(root, generated);
        Survey survey = null;
        for (Path home : homes.folders()) {
            if (!homes.claim(home)) {
                continue;
            }
            Store store = new Store(home, view, boot());
            long generation = store.generation();
            Index index = store.read();
            if (index != null && index.urgent().hold() && index.others().hold()) {
                return new Tree(store, index, generation, homes);
            }
            survey = survey != null ? survey : Survey.of(root, generated);
            try {
                index = store.publish(survey);
                return new Tree(store, index, store.generation(), homes);
            } catch (IOException e) {
                LoggerFactory.getLogger(SystemFiles.class).debug("Cannot keep the default root in {}", home, e);
            }
        }
        return new Loose(survey != null ? survey : Survey.of(root, generated));
    }

    /** Tells apart the systems, and the builds of cage, that may share a home. */
    private static String view(Path root, Map<String, String> generated) throws IOException {
        long hash = 31L * (31L * Choice.fingerprint() + Store.TOP.hashCode()) + generated.hashCode();
        for (String top : List.of("etc", "usr", "var/lib")) {
            Path folder = root.resolve(top);
            hash = 1_000_003 * hash
                    + (folder.toFile().exists()
                            ? Objects.toString(keyOf(folder)).hashCode()
                            : 0);
        }
        hash += Places.hashOfMountsBeneath(root.resolve("etc"), readIfPresent("/proc/self/mountinfo"));
        return "v" + Index.VERSION + "-" + Long.toHexString(hash);
    }

    private static @Nullable Object keyOf(Path folder) throws IOException {
        return Files.readAttributes(folder, BasicFileAttributes.class).fileKey();
    }

    private static String boot() throws IOException {
        return readIfPresent("/proc/sys/kernel/random/boot_id"); // systemd's ProcSubset=pid hides it
    }

    private static String readIfPresent(String name) throws IOException {
        File file = new File(name);
        if (!file.canRead()) {
            return "";
        }
        try (InputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
    }

    /** Prepared in a folder, so that three mounts show them all. */
    final class Tree implements SystemFiles {
        private final Store store;
        private final Index index;
        private final long generation;
        private final Homes homes;

        private Tree(Store store, Index index, long generation, Homes homes) {
            this.store = store;
            this.index = index;
            this.generation = generation;
            this.homes = homes;
        }

        /**
         * Returns the folder that holds {@code etc}, {@code var}, {@code sys} and the empty {@code top} of a writable
         * root, each beside a {@code .use} for the init to lock.
         */
        public Path folder() {
            return store.treeOf(index);
        }

        /** Returns the empty folder on which the top layer of a writable root lies. */
        public Path top() {
            return folder().resolve(Store.TOP);
        }

        /** Returns the paths, from the root, at which the host's own file or folder must be mounted. */
        public List<String> bound() {
            return index.bound();
        }

        /** Returns the paths, from the root, at which each sandbox gets a writable folder. */
        public List<String> scratch() {
            List<String> paths = Choice.items(Choice.SCRATCH);
            paths.removeIf(path -> !folder().resolve(path).toFile().exists());
            return paths;
        }

        @Override
        public boolean seemsCurrent() {
            return index.urgent().hold() && store.isUsable(index) && homes.isOwn(store.home());
        }

        @Override
        public boolean isCurrent() {
            return seemsCurrent()
                    && store.generation() == generation
                    && index.others().hold();
        }
    }

    /** Held in memory, where no folder can be written. Each launch creates them one by one. */
    final class Loose implements SystemFiles {
        private final Survey survey;

        private Loose(Survey survey) {
            this.survey = survey;
        }

        /** Returns the items by their paths from the root. A folder comes before what it holds. */
        public NavigableMap<Path, Item> items() {
            return survey.items();
        }

        @Override
        public boolean seemsCurrent() {
            return survey.urgent().hold();
        }

        @Override
        public boolean isCurrent() {
            return seemsCurrent() && survey.others().hold();
        }
    }
}
