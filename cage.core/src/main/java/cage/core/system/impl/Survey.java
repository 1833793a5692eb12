package cage.core.system.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One look at the host, which finds what the default root shows in {@code /etc}, {@code /var} and {@code /sys}. */
final class Survey {
    /** The time of what is generated: fixed, and after 1980, where the dates of a ZIP file begin. */
    static final long GENERATED_MILLIS = 1_000_000_000_000L;

    private static final FileTime GENERATED = FileTime.fromMillis(GENERATED_MILLIS);

    /** A larger file is mounted, not copied. */
    private static final long LARGEST_COPY = 4 << 20;

    private static final Pattern UNWANTED = Pattern.compile(Choice.UNWANTED_NAME);
    private static final Pattern NEVER = Pattern.compile(Choice.atOrBeneath(Choice.NEVER));
    private static final Pattern SHOWN = Pattern.compile(Choice.atOrBeneath(Choice.SHOWN + " " + Choice.BOUND));
    private static final Pattern PROGRAMS = Pattern.compile(Choice.atOrBeneath("usr bin sbin lib*"));
    private static final Pattern PRIVATE = Pattern.compile(Choice.atOrBeneath("etc home root var/home var/roothome"));

    private final Path root;
    private final NavigableMap<Path, Item> items = new TreeMap<>();
    private final NavigableMap<Path, Path> links = new TreeMap<>();
    private final Stamps urgent = new Stamps();
    private final Stamps others = new Stamps();

    private Survey(Path root) {
        this.root = root;
    }

    /**
     * Looks at a host.
     *
     * @param generated the content of files that take the place of the host's, by their paths from the root
     */
    static Survey of(Path root, Map<String, String> generated) throws IOException {
        Survey survey = new Survey(root);
        Places.matching(root, Choice.URGENT).forEach(survey.urgent::add);
        survey.addMounts();
        for (Path path : Places.matching(root, Choice.SHOWN)) {
            survey.addChosen(path);
        }
        survey.addHardware();
        survey.addCopies();
        survey.addPackaged();
        survey.addLinks();
        survey.addGenerated(generated);
        return survey;
    }

    /** Returns the items by their paths from the root. A folder comes before what it holds. */
    NavigableMap<Path, Item> items() {
        return items;
    }

    /** Returns what every launch must check. */
    Stamps urgent() {
        return urgent;
    }

    Stamps others() {
        return others;
    }

    private void addMounts() throws IOException {
        for (Path path : Places.matching(root, Choice.BOUND)) {
            if (!holdsFiles(path)) {
                addChosen(path);
            } else if (enter(path.getParent()) && isPublic(status(path.toRealPath()))) {
                items.put(root.relativize(path), new Item.Bound(path, true));
            }
        }
        for (Path path : Places.matching(root, Choice.SCRATCH)) {
            if (enter(path.getParent())) {
                items.put(root.relativize(path), new Item.Scratch());
            }
        }
    }

    /** A link stays one if it leads to something shown, as a time zone is named by its link. Any other is followed. */
    private void addChosen(Path path) throws IOException {
        Path real = real(path);
        if (real == null || items.containsKey(root.relativize(path)) || !enter(path.getParent())) {
            return;
        }
        if (Files.isSymbolicLink(path) && (matches(PROGRAMS, real) || matches(SHOWN, real))) {
            others.add(path);
            links.put(path, Files.readSymbolicLink(path));
        } else {
            addWhole(path, real);
        }
    }

    private void addWhole(Path path, Path source) throws IOException {
        PosixFileAttributes status = status(source);
        if (status == null || UNWANTED.matcher(path.getFileName().toString()).matches()) {
            return;
        }
        if (status.isSymbolicLink()) {
            links.put(path, Files.readSymbolicLink(source));
        } else if (status.isDirectory() && isPublic(status)) {
            others.add(path);
            items.put(root.relativize(path), new Item.Folder(status.lastModifiedTime()));
            for (Path child : Places.children(source)) {
                if (!child.getFileName().toString().startsWith(".")) {
                    addWhole(path.resolve(child.getFileName()), child);
                }
            }
        } else if (status.isRegularFile()) {
            others.add(path);
            addChosenFile(path, source, status);
        }
    }

    private void addChosenFile(Path path, Path source, PosixFileAttributes status) throws IOException {
        if (isPublic(status) && status.size() > LARGEST_COPY) {
            items.put(root.relativize(path), new Item.Bound(source, false));
            return;
        }
        byte[] content = read(source, status);
        if (content != null && !Traces.tellsOfHost(root.relativize(path), content)) {
            byte[] blanked = Credentials.blank(PhpSettings.reduce(root.relativize(path), content));
            put(path, blanked, Arrays.equals(blanked, content) ? source : null, status);
        }
    }

    /** Of a node's memory only the size is kept, and all of it is said to be free. */
    private void addHardware() throws IOException {
        for (Path path : Places.matching(root, Choice.HARDWARE)) {
            byte[] content = read(path, status(path));
            if (Files.isSymbolicLink(path) && enter(path.getParent())) {
                items.put(root.relativize(path), new Item.Link(Files.readSymbolicLink(path)));
            } else if (content != null && enter(path.getParent())) {
                String text = new String(content, StandardCharsets.UTF_8);
                String total = text.substring(0, text.indexOf('\n', 1) + 1);
                generate(
                        root.relativize(path),
                        path.endsWith("meminfo") ? total + total.replace("Total", "Free") : text);
            }
        }
    }

    private void addCopies() throws IOException {
        for (String pair : Choice.items(Choice.COPIES)) {
            Path copy = root.resolve(pair.substring(0, pair.indexOf('=')));
            Path original = root.resolve(pair.substring(pair.indexOf('=') + 1));
            PosixFileAttributes status = status(copy);
            byte[] content = read(copy, status);
            if (status != null
                    && content != null
                    && Arrays.equals(content, read(original, status(original)))
                    && enter(copy.getParent())) {
                put(copy, content, copy, status);
            }
        }
    }

    /** A site's own package may ship a password, so being as it was shipped is not enough. */
    private void addPackaged() throws IOException {
        for (Map.Entry<String, String> file : Packages.digests(root).entrySet()) {
            if (NEVER.matcher(file.getKey()).matches()
                    || SHOWN.matcher(file.getKey()).matches()) {
                continue;
            }
            Path path = HostPath.of(root + "/" + file.getKey()).toPath();
            PosixFileAttributes status = status(path);
            byte[] content = read(path, status);
            if (status != null
                    && content != null
                    && Packages.matches(content, file.getValue())
                    && Arrays.equals(Credentials.blank(content), content)
                    && enter(path.getParent())) {
                put(path, content, path, status);
            }
        }
    }

    /** No digest covers a link. One that leads to something shown tells nothing new. */
    private void addLinks() throws IOException {
        for (Path folder : List.copyOf(items.keySet())) {
            if (items.get(folder) instanceof Item.Folder
                    && !folder.startsWith("sys")
                    && !SHOWN.matcher(folder.toString()).matches()) {
                for (Path child : Places.children(root.resolve(folder))) {
                    if (Files.isSymbolicLink(child) && !matches(NEVER, child)) {
                        links.putIfAbsent(child, Files.readSymbolicLink(child));
                    }
                }
            }
        }
        for (Map.Entry<Path, Path> link : links.entrySet()) {
            Path real = real(link.getKey());
            // An alternative may lead to /opt, which a policy can bind.
            if (real != null && (isShown(real) || (matches(SHOWN, link.getKey()) && !matches(PRIVATE, real)))) {
                items.putIfAbsent(root.relativize(link.getKey()), new Item.Link(link.getValue()));
            }
        }
    }

    private void addGenerated(Map<String, String> generated) {
        for (String folder : List.of("etc", "var", "var/tmp", "sys")) {
            items.put(Path.of(folder), new Item.Folder(GENERATED));
        }
        items.put(Path.of("etc/mtab"), new Item.Link(Path.of("../proc/self/mounts")));
        generated.forEach((name, text) -> generate(Path.of(name), text));
    }

    private void generate(Path path, String text) {
        items.put(path, new Item.Content(text.getBytes(StandardCharsets.UTF_8), null, false, GENERATED));
    }

    private boolean isShown(Path real) {
        for (Path at = real.getParent(); at != null && at.startsWith(root); at = at.getParent()) {
            if (items.get(root.relativize(at)) instanceof Item.Bound) {
                return true;
            }
        }
        return matches(PROGRAMS, real) || items.containsKey(root.relativize(real));
    }

    /** Adds a folder and those above it, if anyone may enter them. */
    private boolean enter(@Nullable Path folder) throws IOException {
        if (folder == null || folder.equals(root)) {
            return true;
        }
        Item known = items.get(root.relativize(folder));
        if (known != null) {
            return known instanceof Item.Folder;
        }
        Path real = real(folder);
        PosixFileAttributes status = real == null ? null : status(real);
        if (status == null || !isPublic(status) || links.containsKey(folder) || !enter(folder.getParent())) {
            return false;
        }
        if (!folder.startsWith(root.resolve("sys"))) { // whose times change by themselves
            others.add(folder);
        }
        items.put(root.relativize(folder), new Item.Folder(GENERATED));
        return true;
    }

    private void put(Path path, byte[] content, @Nullable Path source, PosixFileAttributes status) {
        boolean executable = source != null && status.permissions().contains(PosixFilePermission.OTHERS_EXECUTE);
        items.put(root.relativize(path), new Item.Content(content, source, executable, status.lastModifiedTime()));
    }

    private boolean matches(Pattern paths, Path path) {
        return paths.matcher(root.relativize(path).toString()).matches();
    }

    private static boolean holdsFiles(Path folder) throws IOException {
        for (Path child : Places.children(folder)) {
            if (!Files.isDirectory(child, NOFOLLOW_LINKS) || holdsFiles(child)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isPublic(@Nullable PosixFileAttributes status) {
        return status != null
                && status.permissions().contains(PosixFilePermission.OTHERS_READ)
                && (!status.isDirectory() || status.permissions().contains(PosixFilePermission.OTHERS_EXECUTE));
    }

    /** Returns null unless this is a small, regular file that anyone may read. */
    private static byte @Nullable [] read(Path file, @Nullable PosixFileAttributes status) throws IOException {
        try {
            return status != null && status.isRegularFile() && isPublic(status) && status.size() <= LARGEST_COPY
                    ? Files.readAllBytes(file)
                    : null;
        } catch (NoSuchFileException | AccessDeniedException e) {
            return null;
        }
    }

    private static @Nullable PosixFileAttributes status(Path path) throws IOException {
        try {
            return Files.exists(path, NOFOLLOW_LINKS)
                    ? Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS)
                    : null;
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    private static @Nullable Path real(Path path) throws IOException {
        try {
            return Files.exists(path) ? path.toRealPath() : null;
        } catch (NoSuchFileException e) {
            return null;
        }
    }
}
