package cage.itest.osgi;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.model.HostProcess;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;

/** What this JVM holds at one moment: threads, descriptors, child processes and temporary files. */
public record Holdings(List<String> threads, List<String> descriptors, List<String> children, List<String> files) {
    /** The pools of the JDK and of the framework grow and shrink as they like. */
    private static final Pattern NOT_CAGES =
            Pattern.compile("process reaper.*|ForkJoinPool.*|Felix.*|Timer-.*|SCR .*|Time-limited test");

    public static Holdings now() throws IOException {
        HostProcess jvm = HostProcess.jvm();
        return new Holdings(
                Thread.getAllStackTraces().keySet().stream()
                        .map(Thread::getName)
                        .filter(NOT_CAGES.asMatchPredicate().negate())
                        .toList(),
                jvm.descriptors(),
                // With jnr in a container, the init of a sandbox that runs on is the JVM's child.
                jvm.children().stream()
                        .filter(child -> !(child.isAlive() && child.name().equals("cage-init")))
                        .map(HostProcess::name)
                        .toList(),
                List.of(new File(System.getProperty("java.io.tmpdir")).list()));
    }

    public void assertNothingWasAdded() throws IOException {
        Holdings now = now();
        assertThat(now.threads).as("threads, which were %s", threads).hasSizeLessThanOrEqualTo(threads.size());
        assertThat(now.descriptors)
                .as("descriptors, which were %s", descriptors)
                .hasSizeLessThanOrEqualTo(descriptors.size());
        assertThat(now.children).as("children, which were %s", children).hasSizeLessThanOrEqualTo(children.size());
        assertThat(now.files).as("temporary files").isSubsetOf(files);
    }
}
