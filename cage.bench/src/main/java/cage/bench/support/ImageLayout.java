package cage.bench.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** An OCI layout with one image, which umoci makes of this machine's files. It goes with the run's scratch folder. */
public record ImageLayout(Path folder) {
    /** The arguments of {@link #addLayer} for the host's {@code true} and its libraries. */
    public static final String TRUE =
            "--dereference " + Processes.TRUE + " $(ldd " + Processes.TRUE + " | grep -o '/[^ ]*')";

    public static ImageLayout create(Path scratch) throws IOException, InterruptedException {
        ImageLayout layout = new ImageLayout(Files.createTempDirectory(scratch, "image"));
        layout.shell("umoci init --layout oci; umoci new --image oci:it");
        return layout;
    }

    /** Adds a layer with the paths that a shell makes of the words, which can start with options of tar. */
    public ImageLayout addLayer(String words) throws IOException, InterruptedException {
        shell("tar -cf layer.tar --owner=0 --group=0 " + words);
        return addPacked();
    }

    /** Adds one layer that has the paths so many times, each time in a folder of its own. */
    public ImageLayout addCopies(String words, int copies) throws IOException, InterruptedException {
        shell("for i in $(seq " + copies + "); do tar -rf layer.tar --owner=0 --group=0 --transform=\"s,^,$i/,S\" "
                + words + "; done");
        return addPacked();
    }

    /** Returns the image as umoci names it. */
    public String image() {
        return folder + "/oci:it";
    }

    /** Returns the image as cage and skopeo name it. */
    public String reference() {
        return "oci:" + image();
    }

    /** Runs a script on the host, in the folder. */
    public void shell(String script) throws IOException, InterruptedException {
        Processes.finish(new ProcessBuilder("sh", "-ec", script)
                .directory(folder.toFile())
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start());
    }

    private ImageLayout addPacked() throws IOException, InterruptedException {
        shell("umoci raw add-layer --image oci:it layer.tar; rm layer.tar");
        return this;
    }
}
