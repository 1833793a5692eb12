package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.Terminal;
import cage.itest.harness.Run;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** The default root shows the host's programs and none of its data. */
public class DefaultRootContract extends ModelBase {
    private static final List<String> PRIVATE_FOLDERS = List.of("/tmp", "/var/tmp", "/dev/shm", "/home/sandbox");

    @Test
    public void allOfUsrIsVisible() throws Exception {
        String list = "LC_ALL=C ls -A /usr /usr/lib /usr/local /usr/share /bin/";

        assertThat(output(DEFAULTS, list)).isEqualTo(onHost(list));
    }

    @Test
    public void nothingOfTheHostsDataIsVisible() throws Exception {
        assertThat(shownIn("/"))
                .contains("usr")
                .allMatch(name -> name.matches("bin|dev|etc|home|lib.*|proc|sbin|sys|tmp|usr|var"));
        assertThat(shownIn("/home")).isSubsetOf("sandbox");
        assertThat(output(
                        DEFAULTS,
                        "find -H /home/sandbox /tmp /var/tmp /var/log /var/lib/dpkg -mindepth 1 2>/dev/null; true"))
                .isEmpty();
        assertThat(shownIn("/sys")).contains("devices").isSubsetOf("devices", "kernel");
        assertThat(shownIn("/sys/devices")).containsExactly("system");
    }

    @Test
    public void etcNamesNeitherTheHostNorItsUsers() throws Exception {
        assertThat(output(DEFAULTS, "ls -A /etc").lines())
                .contains("passwd", "group", "hosts", "nsswitch.conf")
                .doesNotContain("shadow", "passwd-", "subuid", "fstab", "ssh", "apt", "environment");
        assertThat(output(DEFAULTS, "cat /etc/hostname /etc/resolv.conf /etc/machine-id"))
                .isEqualTo("sandbox\n636167652073616e64626f7820696421");
        assertThat(output(SandboxPolicy.builder().hostname("other").build(), "cat /etc/hostname"))
                .isEqualTo("other");
        assertThat(output(DEFAULTS, "ls -A /etc/ssl /etc/maven 2>/dev/null; true"))
                .doesNotContain("private", "settings.xml");
        assertThat(output(DEFAULTS, "awk -F: '$3 > 100 { print $1 }' /etc/passwd /etc/group")
                        .lines())
                .containsExactly("sandbox", "nobody", "sandbox", "nogroup");
        assertThat(output(DEFAULTS, "id -u daemon; getent group tty | cut -d: -f3"))
                .isEqualTo(onHost("id -u daemon; getent group tty | cut -d: -f3"));
        assertThat(output(
                        Run.isLandlock()
                                ? DEFAULTS
                                : SandboxPolicy.builder().user(1, 5).build(),
                        "id -un; id -gn"))
                .isEqualTo("sandbox\nsandbox");
    }

    @Test
    public void devIsMinimalAndWorks() throws Exception {
        assertThat(shownIn("/dev"))
                .isSubsetOf("fd full null ptmx pts random shm stderr stdin stdout tty urandom zero".split(" "));
        assertThat(output(DEFAULTS, "for d in zero random urandom; do head -c 2 /dev/$d; done | wc -c; : >/dev/null"))
                .isEqualTo("6");
        if (Run.isLandlock()) {
            SandboxProcess neighbour = start(DEFAULTS, sh("tty; read line").terminal(Terminal.of(80, 24)));
            assertThat(Path.of(neighbour.inputReader().readLine())).exists();
            String count = "n=0; for i in $(seq 0 255); do test ! -c /dev/pts/$i || n=$((n + 1)); done; echo $n";
            assertThat(output(DEFAULTS, count + "; exec 3<>/dev/ptmx; " + count))
                    .isEqualTo("0\n1");
        } else {
            assertThat(output(DEFAULTS, "ls /dev/pts; exec 3<>/dev/ptmx; ls /dev/pts"))
                    .isEqualTo("ptmx\n0\nptmx");
        }
    }

    @Test
    public void onlyThePrivateFoldersAreWritable() throws Exception {
        String script = "for d in / /usr /etc /dev /var /home %s; do mkdir $d/new 2>/dev/null && echo $d; done; true";

        assertThat(output(DEFAULTS, script.formatted(String.join(" ", PRIVATE_FOLDERS)))
                        .lines())
                .containsExactlyElementsOf(PRIVATE_FOLDERS);
        assertThat(output(DEFAULTS, "echo x >>/etc/passwd; cat /etc/passwd").lines())
                .doesNotContain("x");
    }

    @Test
    public void thePrivateFoldersAreSizedAndSharedWithNobody() throws Exception {
        String name = uniqueName();
        String folders = String.join(" ", PRIVATE_FOLDERS);
        startUp(DEFAULTS, "for d in %s; do touch $d/%s || exit; done; echo up; read line".formatted(folders, name));

        assertThat(output(DEFAULTS, "find -H " + folders + " -mindepth 1")).isEmpty();
        assertThat(PRIVATE_FOLDERS).noneMatch(folder -> Files.exists(Path.of(folder, name)));
        if (!Run.isLandlock()) { // where cow-size bounds them together
            assertThat(output(DEFAULTS, "for d in " + folders + "; do echo $(($(stat -fc '%b * %S' $d))); done")
                            .lines())
                    .containsOnly(Long.toString(SandboxPolicy.DEFAULT_TMPFS_SIZE));
        }
    }

    /** Under Landlock isolation a folder above a visible one cannot be listed, so each of the host's names is tried. */
    private List<String> shownIn(String folder) throws Exception {
        String script = "ls -A " + folder;
        if (Run.isLandlock()) {
            script = "cd %s; for name in %s; do test ! -e $name || echo $name; done"
                    .formatted(folder, onHost(script).replace('\n', ' '));
        }
        return output(DEFAULTS, script).lines().toList();
    }
}
