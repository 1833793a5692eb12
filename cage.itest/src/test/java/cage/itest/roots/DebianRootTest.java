package cage.itest.roots;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A real Debian root, which debootstrap makes from the mirror that apt uses. It is kept for later runs. */
@Timeout(120)
class DebianRootTest {
    private static final Path DISTRIBUTION = Path.of("../cage.cli/target/cage").toAbsolutePath();

    @TempDir
    static Path scratch;

    private record Ended(int status, String output) {}

    @BeforeAll
    @Timeout(600)
    static void bootstrap() throws Exception {
        assumeTrue(sh("test $(id -u) = 0").status() == 0, "debootstrap needs root");
        assumeTrue(sh("command -v debootstrap && command -v zstd").status() == 0, "needs debootstrap and zstd");
        // Its mounts stay in a namespace of their own.
        Ended debootstrap = sh("""
                . /etc/os-release
                root=${XDG_CACHE_HOME:-$HOME/.cache}/cage-test/debian-$VERSION_CODENAME
                install -d -m 700 "${root%/*}"; exec 9>"$root.lock"; flock 9
                if [ ! -d "$root" ]; then
                    mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
                        sed -n "s/^$VERSION_CODENAME //p" | head -n 1)
                    rm -rf "$root.new"
                    unshare --mount debootstrap --variant=minbase "$VERSION_CODENAME" "$root.new" "${mirror:?apt names none}"
                    rm "$root.new"/var/cache/apt/archives/*.deb
                    mv "$root.new" "$root"
                fi
                ln -s "$root" debian
                """);
        assumeTrue(debootstrap.status() == 0, () -> "debootstrap failed: " + debootstrap.output());
        output("""
                tar -C debian -c . | zstd -1 > debian.tar.zst
                cp -R '%s' cage; chmod -R a+rX cage debian.tar.zst; chmod 755 .
                install -d home-0; install -d -o 12345 -g 12345 home-12345
                """.formatted(DISTRIBUTION));
    }

    /** JUnit would warn of every absolute link in the roots. */
    @AfterAll
    static void removeRoots() throws Exception {
        output("rm -rf debian home-0 home-12345");
    }

    @ParameterizedTest
    @CsvSource({"helper, 0", "jnr, 0", "helper, 12345", "jnr, 12345"})
    void itsProgramsRunAndItsFilesAreAsDpkgInstalledThem(String backend, int uid) throws Exception {
        String inside = """
                cat /etc/debian_version
                id -un; touch ~/file /tmp/file
                awk "BEGIN { print 7 }"; perl -e "print 8, qq(\\n)"; cat <(echo 9)
                cd /; cat /var/lib/dpkg/info/*.md5sums | md5sum --quiet --check
                find /usr /etc /var -xdev -type f -perm /6000
                """;

        assertThat(output(
                        cage(uid) + " run --backend " + backend + " --rootfs debian.tar.zst bash -ec '" + inside + "'"))
                .isEqualTo(Files.readString(scratch.resolve("debian/etc/debian_version")) + "sandbox\n7\n8\n9\n");
    }

    @Test
    void allIsUnpackedButDevicesAndPrivileges() throws Exception {
        output(cage(0) + " run --rootfs debian.tar.zst true");
        String listing = "; find . -mindepth 1 -type l -printf '%p %l\\n' -o -type f -printf '%p %s %n %Ts\\n'"
                + " -o -type d -printf '%p %Ts\\n' | sort";
        String root = "home-0/.cache/cage/roots/*/root";
        String privileged = " -type c -o -perm /6000";

        assertThat(output("cd " + root + listing)).isEqualTo(output("cd debian" + listing));
        assertThat(output("find debian/" + privileged)).contains("dev/null", "bin/su");
        assertThat(output("find " + root + privileged)).isEmpty();
    }

    private static String cage(int uid) {
        return "env -u XDG_CACHE_HOME HOME=$PWD/home-%1$d setpriv --reuid=%1$d --regid=%1$d --clear-groups cage/bin/cage"
                .formatted(uid);
    }

    private static String output(String script) throws IOException, InterruptedException {
        Ended ended = sh(script);
        assertThat(ended.status()).as("%s%n%s", script, ended.output()).isZero();
        return ended.output();
    }

    private static Ended sh(String script) throws IOException, InterruptedException {
        Process shell = new ProcessBuilder("sh", "-ec", script)
                .directory(scratch.toFile())
                .redirectErrorStream(true)
                .start();
        shell.getOutputStream().close();
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        return new Ended(shell.waitFor(), output);
    }
}
