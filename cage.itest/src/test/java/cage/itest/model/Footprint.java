package cage.itest.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What cage holds on this JVM's side at one moment. Its descriptors and threads are counted, the rest is named. */
public record Footprint(List<HostProcess> processes, long descriptors, List<String> files, String mounts) {
    public static Footprint now() throws IOException {
        HostProcess jvm = HostProcess.jvm();
        List<HostProcess> processes = HostProcess.ofThisRun();
        List<String> descriptors = new ArrayList<>(jvm.descriptors());
        for (HostProcess child : jvm.children()) {
            if (child.name().equals("cage-helper") && child.isAlive()) {
                descriptors.addAll(child.descriptors());
            }
        }
        // A class loader opens its jars when it likes.
        descriptors.removeIf(target -> target.endsWith(".jar"));
        List<String> files =
                List.of(Path.of(System.getProperty("java.io.tmpdir")).toFile().list());
        return new Footprint(processes, descriptors.size(), files, jvm.file("mountinfo"));
    }

    public void assertNothingWasAdded() throws IOException {
        Footprint now = now();
        assertThat(now.processes).as("processes").isSubsetOf(processes);
        assertThat(now.descriptors).as("descriptors").isLessThanOrEqualTo(descriptors);
        assertThat(now.files).as("temporary files").isSubsetOf(files);
        assertThat(now.mounts).as("mounts").isEqualTo(mounts);
    }
}
