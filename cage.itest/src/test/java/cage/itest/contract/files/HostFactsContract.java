package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.RootCache;
import cage.api.SandboxPolicy;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.TimeLimit;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import javax.inject.Inject;
import org.junit.Test;

/** What {@code /proc} does not tell of the host, and what programs need from it. */
public class HostFactsContract extends ModelBase {
    private static final String BOOT_ID = "/proc/sys/kernel/random/boot_id";

    @Inject
    private RootCache cache;

    @Test
    public void whatNamesTheHostIsEmpty() throws Exception {
        String script =
                "cd /proc; cat cmdline partitions diskstats swaps interrupts kallsyms; ls -A fs bus | grep -v :";

        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            assertThat(output(policy, "(" + script + ") | tr -d '\\n' | wc -c; head -c 8 /proc/meminfo"))
                    .isEqualTo("0\nMemTotal");
        }
        assertThat(onHost(script + " || true")).isNotBlank();
    }

    @Test
    public void eachSandboxHasABootIdOfItsOwn() throws Exception {
        List<String> ids = List.of(
                onHost("cat " + BOOT_ID), output(DEFAULTS, "cat " + BOOT_ID), output(DEFAULTS, "cat " + BOOT_ID));

        assertThat(ids)
                .doesNotHaveDuplicates()
                .allMatch(id -> UUID.fromString(id).version() == 4);
    }

    @Test
    public void theHostsNisDomainIsNotInherited() throws Exception {
        String prepare = assumeProgram("domainname") + " example; exec \"$@\"";

        assertThat(caller(unshared(prepare, "--uts"), List.of()).run("", "cat /proc/sys/kernel/domainname"))
                .isEqualTo("exit 0: (none)");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a bind in /proc")
    public void aBindBringsAFactBack() throws Exception {
        SandboxPolicy policy =
                SandboxPolicy.builder().readOnly(BOOT_ID, BOOT_ID).build();

        assertThat(output(policy, "cat " + BOOT_ID)).isEqualTo(onHost("cat " + BOOT_ID));
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a given root")
    public void theMountTableNamesNoRootAndNoCopyOnWriteFolder() throws Exception {
        Path root = busyboxRoot();
        Path folder = Files.createDirectory(scratch.resolve("project"));
        onHost("tar -C root -cf root.tar .");
        closing(cache::clear);

        for (Path given : List.of(root, scratch.resolve("root.tar"))) {
            SandboxPolicy policy = SandboxPolicy.builder()
                    .rootfs(given)
                    .copyOnWrite(folder, "/w")
                    .build();

            assertThat(output(policy, "cat /proc/self/mountinfo /proc/mounts /proc/1/mountinfo"))
                    .contains(" /w ")
                    .doesNotContain(scratch.getFileName().toString(), "project", "/root", "cage");
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void dfSeesTheMounts() throws Exception {
        SandboxPolicy policy = withScratch().tmpfs("/t", 1 << 20).build();

        assertThat(output(policy, "df -k --output=size,target")).containsPattern("(?m) 1024 /t$");
        assertThat(output(policy, "df --output=target /d /tmp 2>&1")).isEqualTo("Mounted on\n/d\n/tmp");
    }

    @Test
    @TimeLimit(seconds = 120)
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void javaFindsItsFileStores() throws Exception {
        write("Stores.java", """
                import java.nio.file.*;

                class Stores {
                    public static void main(String[] arguments) throws Exception {
                        FileStore store = Files.getFileStore(Path.of("/t"));
                        System.out.println(store.type() + " " + store.getTotalSpace());
                        Files.getFileStore(Path.of("/d")).getUsableSpace();
                        FileSystems.getDefault().getFileStores().forEach(System.out::println);
                    }
                }
                """, "rw-r--r--");
        String home = System.getProperty("java.home");
        SandboxPolicy policy =
                withScratch().readOnly(home, home).tmpfs("/t", 1 << 20).build();

        assertThat(output(policy, Command.builder(home + "/bin/java", "-XX:TieredStopAtLevel=1", "/d/Stores.java")))
                .startsWith("tmpfs 1048576\n")
                .contains("\n/t (");
    }
}
