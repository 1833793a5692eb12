package cage.core.cow.store.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.api.SandboxException;
import cage.core.spi.ProcessId;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The way into a workspace whose sandbox runs, as {@code windows.h} describes it. This JVM holds each window open and
 * goes through its own descriptor, so the sandbox may end at any moment.
 */
public final class Windows implements Closeable {
    private static final String FILE = "windows";
    private static final String OPEN = "open";

    private final List<FileChannel> held = new ArrayList<>();

    /** By the number of the layer, which the folder of them all lacks. */
    private final Map<String, Path> paths = new HashMap<>();

    private final Patience patience = new Patience();
    private final Instant opened = Instant.now().minus(FileClock.LONGEST_TICK);
    private String mountInfo = "";

    private Windows() {}

    /** Whether the init that had the workspace last is still there, if only to unmount it. */
    public static boolean haveInit(Path folder) throws IOException {
        ProcessId init = initOf(lines(folder));
        return init != null && init.isCurrent() && !init.hasExited();
    }

    /** Whether programs could run when the init last said. */
    public static boolean areOpen(Path folder) throws IOException {
        return lines(folder).contains(OPEN);
    }

    /** Forgets those of an init that has gone. */
    public static void clear(Path folder) throws IOException {
        Files.deleteIfExists(folder.resolve(FILE));
    }

    /** Returns null while the sandbox starts or ends, and if this process cannot reach it. */
    static @Nullable Windows open(Path folder, boolean withOverlays) throws IOException {
        List<String> lines = lines(folder);
        ProcessId init = initOf(lines);
        if (init == null || !lines.contains(OPEN)) {
            return null;
        }
        Windows windows = new Windows();
        boolean reached = false;
        try {
            Path process = Path.of("/proc", Integer.toString(init.pid()));
            for (String line : lines.subList(1, withOverlays ? lines.indexOf(OPEN) : 2)) {
                String[] words = line.split(" ", 2);
                windows.paths.put(
                        words.length == 1 ? "" : words[1],
                        windows.hold(process.resolve("fd").resolve(words[0])));
            }
            windows.mountInfo = Files.readString(process.resolve("mountinfo"), ISO_8859_1);
            reached = init.isCurrent() && Files.isSameFile(windows.folder(), folder);
        } catch (IOException goneOrShut) {
            Failures.checkInterrupt();
        } finally {
            if (!reached) {
                windows.close();
            }
        }
        return reached ? windows : null;
    }

    /** Returns the folder of the layers. */
    public Path folder() {
        return Objects.requireNonNull(paths.get(""));
    }

    /** Returns a layer's folder as the sandbox sees it. What is written there, the sandbox sees at once. */
    public Path overlay(Layer layer) {
        return Objects.requireNonNull(paths.get(Integer.toString(layer.number())));
    }

    /** Returns the paths in a layer's folder on which the sandbox has a mount, as it has to hide or protect one. */
    public List<Path> mountPoints(Layer layer) throws SandboxException {
        String own = "upperdir=layers/" + layer.number() + "/upper";
        List<String> tops = mountInfo
                .lines()
                .filter(line -> line.contains(own) && field(line, 3).equals("/"))
                .toList();
        // Only the topmost counts. The mounts on those beneath pin folders, and leave what is in them free.
        String shown = tops.stream()
                .filter(line -> tops.stream().noneMatch(other -> field(other, 1).equals(field(line, 0))))
                .findFirst()
                .orElseThrow(() -> new SandboxException("the sandbox does not show " + layer.target()));
        Path top = mountPoint(shown);
        return mountInfo
                .lines()
                .filter(line -> field(line, 1).equals(field(shown, 0)))
                .map(Windows::mountPoint)
                .filter(point -> point.startsWith(top) && !point.equals(top))
                .map(point -> point.subpath(top.getNameCount(), point.getNameCount()))
                .toList();
    }

    /** A line of mountinfo starts with the mount's id, its parent's, its device and its root. */
    private static String field(String line, int index) {
        return line.split(" ", -1)[index];
    }

    /** Gives the paths in a message their usual names. */
    public String translate(String message, List<Layer> layers, Path folder) {
        String text = message.replace(folder().toString(), folder.toString());
        for (Layer layer : layers) {
            text = text.replace(overlay(layer).toString(), layer.target());
        }
        return text;
    }

    /** Returns a moment that the time of any later change of a file is after. */
    Instant opened() {
        return opened;
    }

    Patience patience() {
        return patience;
    }

    @Override
    public void close() throws IOException {
        patience.close();
        for (FileChannel channel : held) {
            channel.close();
        }
    }

    /** Java does not tell a descriptor's number, so it gets a position that no other has. */
    private Path hold(Path window) throws IOException {
        FileChannel channel = FileChannel.open(window.resolve(HostFolder.HERE));
        held.add(channel);
        String position = "pos:\t"
                + channel.position(ThreadLocalRandom.current().nextInt(1 << 20, Integer.MAX_VALUE))
                        .position();
        try (DirectoryStream<Path> own = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path descriptor : own) {
                if (isAt(descriptor, position)) {
                    return descriptor.resolve(HostFolder.HERE);
                }
            }
        }
        throw new NoSuchFileException(window.toString());
    }

    /** A detached mount is called {@code /}. */
    private static boolean isAt(Path descriptor, String position) {
        try {
            Path info = Path.of("/proc/self/fdinfo").resolve(descriptor.getFileName());
            return Files.readSymbolicLink(descriptor).toString().equals("/")
                    && Files.readAllLines(info, ISO_8859_1).contains(position);
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }

    private static Path mountPoint(String line) {
        String bytes = Pattern.compile("\\\\([0-7]{3})")
                .matcher(field(line, 4))
                .replaceAll(octal -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(octal.group(1), 8))));
        return StoredPaths.absolute(StoredPaths.escape(bytes));
    }

    private static @Nullable ProcessId initOf(List<String> lines) {
        if (lines.isEmpty() || !lines.get(0).matches("\\d{1,9} \\d{1,18}")) {
            return null;
        }
        String[] words = lines.get(0).split(" ", -1);
        return new ProcessId(Integer.parseInt(words[0]), Long.parseLong(words[1]));
    }

    private static List<String> lines(Path folder) throws IOException {
        try {
            return Files.readAllLines(folder.resolve(FILE), ISO_8859_1);
        } catch (NoSuchFileException none) {
            return List.of();
        }
    }
}
