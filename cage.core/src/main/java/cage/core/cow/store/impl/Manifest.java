package cage.core.cow.store.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.api.SandboxException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What is known of a sandbox's changes when its command starts. It is written then, so that keeping them takes no room.
 *
 * @param id names the hidden folders that an apply makes on the host
 * @param boot the kernel's name for the time between two restarts
 * @param root what the layers of a workspace's root lie on. Their numbers follow those of the folders.
 * @param visible the paths of the host that the sandbox could see
 * @param cowSize the limit on its layers
 * @param workspace whether sandboxes continue these changes. The start is then the first one's.
 */
public record Manifest(
        String id,
        String boot,
        Instant start,
        List<Layer.Base> bases,
        RootBase root,
        List<Path> visible,
        long cowSize,
        boolean workspace) {
    public static final String FILE = "manifest";

    /** The version of all the files of a kept set. A reader ignores keys and files that it does not know. */
    private static final String FORMAT = "1";

    public static String presentBoot() throws IOException {
        // A file beneath /proc/sys gives its content to the first read only.
        return String.join("", Files.readAllLines(Path.of("/proc/sys/kernel/random/boot_id")));
    }

    public static Manifest read(Path folder) throws IOException {
        Properties values = new Properties();
        try (InputStream in = Files.newInputStream(folder.resolve(FILE))) {
            values.load(in);
            if (!FORMAT.equals(required(values, "format").strip())) {
                throw new SandboxException(folder + " has format " + values.getProperty("format")
                        + ", and this release reads format " + FORMAT + "; use the release that kept it");
            }
            List<Layer.Base> bases = new ArrayList<>();
            for (int i = 0; i < Integer.parseInt(required(values, "layers")); i++) {
                String layer = "layer." + i;
                bases.add(new Layer.Base(
                        StoredPaths.absolute(required(values, layer + ".source")),
                        required(values, layer + ".target"),
                        Long.parseLong(required(values, layer + ".inode")),
                        Integer.parseInt(required(values, layer + ".mode"), 8)));
            }
            return new Manifest(
                    required(values, "id"),
                    required(values, "boot"),
                    Instant.parse(required(values, "start")),
                    bases,
                    readRoot(values),
                    Stream.of(required(values, "visible").split(" ", -1))
                            .map(StoredPaths::absolute)
                            .toList(),
                    Long.parseLong(values.getProperty("cow-size", Long.toString(Long.MAX_VALUE))
                            .strip()),
                    values.getProperty("workspace", "").strip().equals("true"));
        } catch (IllegalArgumentException | DateTimeParseException e) {
            throw Failures.damaged(folder.resolve(FILE), e);
        }
    }

    private static RootBase readRoot(Properties values) {
        List<Layer.Base> parts = new ArrayList<>();
        int count = Integer.parseInt(values.getProperty("root.parts", "0").strip());
        for (int i = 0; i < count; i++) {
            parts.add(RootBase.part(
                    StoredPaths.absolute(required(values, "root." + i + ".source")),
                    required(values, "root." + i + ".target")));
        }
        return parts.isEmpty() ? RootBase.NONE : new RootBase(required(values, "root"), parts);
    }

    /** Returns this with the same root in another place. */
    public Manifest with(RootBase moved) {
        return new Manifest(id, boot, start, bases, moved, visible, cowSize, workspace);
    }

    /** Returns that of a workspace which goes on with these changes. A link is judged by what all its sandboxes saw. */
    public Manifest continued(List<Path> nowVisible, long nowCowSize) {
        List<Path> common = Stream.concat(visible.stream(), nowVisible.stream())
                .filter(path -> visible.stream().anyMatch(path::startsWith)
                        && nowVisible.stream().anyMatch(path::startsWith))
                .distinct()
                .toList();
        return new Manifest(id, boot, start, bases, root, common, nowCowSize, true);
    }

    /** A workspace's is on disk when this returns. */
    public void write(Path folder) throws IOException {
        Properties values = new Properties();
        values.setProperty("format", FORMAT);
        values.setProperty("id", id);
        values.setProperty("boot", boot);
        values.setProperty("start", start.toString());
        values.setProperty("visible", visible.stream().map(StoredPaths::write).collect(Collectors.joining(" ")));
        values.setProperty("cow-size", Long.toString(cowSize));
        values.setProperty("workspace", Boolean.toString(workspace));
        values.setProperty("layers", Integer.toString(bases.size()));
        for (int i = 0; i < bases.size(); i++) {
            Layer.Base base = bases.get(i);
            values.setProperty("layer." + i + ".source", StoredPaths.write(base.source()));
            values.setProperty("layer." + i + ".target", base.target());
            values.setProperty("layer." + i + ".inode", Long.toString(base.inode()));
            values.setProperty("layer." + i + ".mode", Integer.toOctalString(base.mode()));
        }
        values.setProperty("root", root.name());
        values.setProperty("root.parts", Integer.toString(root.parts().size()));
        for (int i = 0; i < root.parts().size(); i++) {
            Layer.Base part = root.parts().get(i);
            values.setProperty("root." + i + ".source", StoredPaths.write(part.source()));
            values.setProperty("root." + i + ".target", part.target());
        }
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        values.store(text, null);
        if (workspace) {
            Disk.replace(folder.resolve(FILE), out -> out.write(text.toString(ISO_8859_1)));
        } else {
            Files.write(folder.resolve(FILE), text.toByteArray());
        }
    }

    /** Whether the machine has been up since the command started. */
    public boolean isOfThisBoot() throws IOException {
        return boot.equals(presentBoot());
    }

    /** Returns those of the copy-on-write folders. */
    public List<Layer> layersIn(LayerFolder folder) {
        return allLayersIn(folder).subList(0, bases.size());
    }

    /** Returns those of the root too. */
    public List<Layer> allLayersIn(LayerFolder folder) {
        return root.layersAfter(bases, folder);
    }

    private static String required(Properties values, String key) {
        String value = values.getProperty(key);
        if (value == null) {
            throw new IllegalArgumentException("it lacks " + key);
        }
        return value;
    }
}
