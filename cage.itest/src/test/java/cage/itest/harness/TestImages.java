package cage.itest.harness;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * An OCI layout that umoci makes, as any user.
 *
 * <pre>
 * TestImages images = new TestImages(scratch.resolve("layout"));
 * String reference = images.busybox("one", "echo hello > etc/motd", "--config.cmd=cat", "--config.cmd=/etc/motd");
 * </pre>
 */
public final class TestImages {
    /** The host's static busybox with a link for each of its commands, and the users root and app (1000). */
    private static final String BUSYBOX = """
            mkdir bin etc tmp; cp "$(command -v busybox)" bin/busybox
            for name in $(bin/busybox --list); do [ -e "bin/$name" ] || bin/busybox ln -s busybox "bin/$name"; done
            printf '%s\\n' root:x:0:0::/root:/bin/sh app:x:1000:1000::/home/app:/bin/sh > etc/passwd
            printf '%s\\n' root:x:0: app:x:1000: > etc/group
            """;

    private final Path layout;

    /** Takes a folder that does not exist yet. Files that umoci needs meanwhile lie beside it. */
    public TestImages(Path layout) throws IOException, InterruptedException {
        this.layout = layout;
        run("umoci", "init", "--layout", layout.toString());
    }

    public Path layout() {
        return layout;
    }

    /** Returns {@code oci:DIR:TAG}, which skopeo reads too. */
    public String reference(String tag) {
        return "oci:" + image(tag);
    }

    /**
     * Makes an image of one layer that holds busybox, and returns its reference.
     *
     * @param script adds files; it runs on the host, in the image's root
     * @param options for {@code umoci config}, such as {@code --config.user=app}
     */
    public String busybox(String tag, String script, String... options) throws IOException, InterruptedException {
        empty(tag);
        return derive(tag, tag, BUSYBOX + script, options);
    }

    /** Makes an image of no layers. */
    public String empty(String tag) throws IOException, InterruptedException {
        run("umoci", "new", "--image", image(tag));
        return reference(tag);
    }

    /** Makes an image from another. What the script changes in the root is one more layer, unless it is empty. */
    public String derive(String base, String tag, String script, String... options)
            throws IOException, InterruptedException {
        if (script.isEmpty()) {
            run("umoci", "tag", "--image", image(base), tag);
        } else {
            Path root = unpack(base);
            run("sh", "-ec", "umask 022; cd \"$0\"\n" + script, root.toString());
            run("umoci", "repack", "--image", image(tag), String.valueOf(root.getParent()));
        }
        if (options.length > 0) {
            List<String> command = new ArrayList<>(List.of("umoci", "config", "--image", image(tag)));
            command.addAll(List.of(options));
            run(command.toArray(String[]::new));
        }
        return reference(tag);
    }

    /** Returns the root as {@code umoci unpack} makes it. */
    public Path unpack(String tag) throws IOException, InterruptedException {
        Path bundle = Files.createTempDirectory(layout.getParent(), "umoci").resolve("bundle");
        run("umoci", "unpack", "--rootless", "--image", image(tag), bundle.toString());
        return bundle.resolve("rootfs");
    }

    /** Copies an image with skopeo, to a destination in its words such as {@code oci-archive:FILE}. */
    public void copy(String tag, String destination, String... options) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("skopeo", "--insecure-policy", "copy", "--quiet"));
        command.addAll(List.of(options));
        command.addAll(List.of(reference(tag), destination));
        run(command.toArray(String[]::new));
    }

    /** Runs a program that must succeed, and returns what it printed. */
    public static String run(String... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException(String.join(" ", command) + " failed: " + output);
        }
        return output;
    }

    private String image(String tag) {
        return layout + ":" + tag;
    }
}
