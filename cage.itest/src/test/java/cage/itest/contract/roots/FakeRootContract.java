package cage.itest.contract.roots;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** What works under a fake root, and what the command still cannot do. Each control is uid 0 without one. */
@NeedsNamespaces("Landlock isolation refuses a fake root")
public class FakeRootContract extends ModelBase {
    /** The host's own package tools with their libraries. Its ping is to be setuid, read-only and a group's. */
    private static final String DEBIAN_ROOT = """
            set -e; PATH=$PATH:/usr/sbin; mkdir root; cd root
            for top in bin sbin lib lib64; do mkdir -p usr/$top; ln -s usr/$top $top; done
            mkdir -p etc/apt/apt.conf.d etc/apt/preferences.d var/cache/apt var/log/apt var/lib/apt/lists
            mkdir -p var/lib/dpkg/info var/lib/dpkg/updates
            programs="$(which apt-get dpkg dpkg-deb dpkg-divert dpkg-split ldconfig start-stop-daemon useradd
                which sh rm tar diff chmod stat; ls /usr/lib/apt/methods/file /usr/lib/apt/methods/store
                ls /usr/lib/apt/methods/copy)"
            cp -L --parents $programs /usr/share/dpkg/*table \\
                $(ldd $programs $(which ping) | grep '^\t' | grep -o '/[^ ]*' | sort -u) .
            printf 'root:x:0:0::/:/bin/sh\\n_apt:x:42:42::/:/bin/sh\\n' >etc/passwd
            printf 'root:x:0:\\nnet:x:42:\\n' >etc/group
            echo 'deb [trusted=yes] file:/repository ./' >etc/apt/sources.list
            echo "root net 4555 $(dpkg -L iputils-ping | grep 'bin/ping$')" >var/lib/dpkg/statoverride
            touch var/lib/dpkg/status etc/shadow; chmod 400 etc/shadow
            """;

    /** An installed package, packed again with its own script. The root has what it depends on. */
    private static final String REPOSITORY = """
            set -e; umask 022; mkdir -p package/DEBIAN repository
            dpkg -L iputils-ping | grep 'bin/ping' | xargs cp -P --parents -t package
            cp /var/lib/dpkg/info/iputils-ping.postinst package/DEBIAN/postinst
            dpkg-query -s iputils-ping | grep -v '^Status:\\|^Depends:' >package/DEBIAN/control
            dpkg-deb --root-owner-group -Znone -b package repository/ping.deb
            cd repository
            { cat ../package/DEBIAN/control; echo Filename: ./ping.deb; echo Size: $(stat -c %s ping.deb)
                echo SHA256: $(sha256sum ping.deb | cut -c-64); } >Packages
            """;

    @Test
    public void aptInstallsARealPackage() throws Exception {
        onHost(DEBIAN_ROOT);
        onHost(REPOSITORY);
        SandboxPolicy.Builder debian = SandboxPolicy.builder()
                .rootfs(scratch.resolve("root"))
                .writableRoot(true)
                .readOnly(scratch.resolve("repository"), "/repository");
        String install = "{ apt-get update && apt-get install -y iputils-ping && useradd --system pinger; } >&2"
                + " && ping -V && stat -c %a /bin/ping /etc/shadow && while read line; do echo $line; done </etc/shadow";

        assertThat(output(debian.fakeRoot(true).build(), install))
                .startsWith("ping from iputils")
                .contains("\n555\n400\npinger:");
        assertThat(run(control(debian.build()), install).stdoutText()).isEmpty();
        assertThat(scratch.resolve("root/bin/ping")).doesNotExist();
    }

    @Test
    public void tarUnpacksAnotherUsersFiles() throws Exception {
        onHost("""
                set -e; mkdir -p tree/closed; echo text >tree/closed/file; echo >tree/program; ln -s program tree/link
                chmod 444 tree/closed/file; chmod 6755 tree/program; chmod 555 tree/closed
                tar --owner=4242 --group=4243 -cf all.tar -C tree closed link program -C / dev/null
                chmod 755 tree/closed; rm -r tree
                """);
        String unpack = "mkdir out; cd out; tar xf ../all.tar && stat -c '%a %F' closed closed/file program dev/null";

        for (SandboxPolicy policy : variants()) {
            assertThat(output(policy, unpack).lines())
                    .containsExactly("555 directory", "444 regular file", "755 regular file", "666 regular empty file");
            assertNothingPrivilegedOrForeign();
            output(policy, "rm -r out");
        }
        assertThat(run(control(fake().build()), unpack).stderrText()).contains("Cannot change ownership");
        onHost("chmod -R u+w out");
    }

    @Test
    public void copiesKeepTheirModesAndTimes() throws Exception {
        onHost("echo text >file; setfattr -n user.note -v kept file; touch -d @86400 file; chmod 444 file");
        // Whoever the caller is, the owner of the host's programs is a stranger inside.
        String foreign = "cp -p /usr/bin/true true && cmp /usr/bin/true true";
        String own = "cp -a file copy && install -o 7 -g 7 -m 2750 file installed";

        output(fake().build(), foreign + " && " + own);

        assertThat(onHost("stat -c '%a %Y' copy; getfattr --only-values -n user.note copy; stat -c ' %a' installed"))
                .isEqualTo("444 86400\nkept 750");
        assertThat(onHost("stat -c %Y true")).isEqualTo(onHost("stat -c %Y /usr/bin/true"));
        assertNothingPrivilegedOrForeign();
        onHost("rm -f true copy installed");
        assertThat(run(control(fake().build()), foreign).stderrText()).contains("failed to preserve ownership");
    }

    @Test
    public void noCallMakesAPrivilegedFile() throws Exception {
        Files.copy(Probes.compile("attempt-setuid"), scratch.resolve("attempt"));
        List<String> calls = new ArrayList<>(List.of("openat", "mknodat", "tmpfile", "fchmod", "fchmodat"));
        if (System.getProperty("os.arch").equals("amd64")) {
            calls.addAll(List.of("open", "creat", "mknod", "chmod"));
        }
        String each = "umask 0; for call in " + String.join(" ", calls) + "; do %s; done | sort -u";
        String attempt = each.formatted("./attempt $call $call");
        String modes = each.formatted("stat -c %a $call; rm $call");

        for (SandboxPolicy policy : variants()) {
            assertThat(output(policy, attempt)).isEqualTo("done");
            assertThat(output(policy, "./attempt openat2 a; ./attempt capability b; ./attempt fchmodat2 c >&2"))
                    .isEqualTo("ENOSYS\ndone");
            assertNothingPrivilegedOrForeign();
            assertThat(onHost(modes)).isEqualTo("750");
        }
        assertThat(onHost(attempt + "; " + modes)).isEqualTo("done\n6750");
    }

    @Test
    public void aFolderTakesTheSetgidBit() throws Exception {
        output(fake().build(), "mkdir shared; chmod 2775 shared; chown 0:50 shared");

        assertThat(onHost("stat -c %a shared")).isEqualTo("2775");
    }

    @Test
    public void aChangeOfIdentitySucceedsAndChangesNothing() throws Exception {
        String script = "setpriv --reuid 7 --regid 7 --groups 8 sh -c 'id -u; id -g; grep ^Cap /proc/self/status'";

        assertThat(output(fake().build(), script).lines())
                .startsWith("0", "0")
                .hasSize(7)
                .allMatch(line -> line.matches("0|Cap...:\t0{16}"));
        assertThat(run(control(fake().build()), script).stdoutText()).isEmpty();
    }

    @Test
    public void theOwnerOfAMissingFileCannotBeChanged() throws Exception {
        String script = "python3 -c 'import os; os.chown(\"missing\", 7, 7)'";

        assertThat(run(fake().build(), script).stderrText()).contains("FileNotFoundError");
    }

    @Test
    public void modesAreNoObstacleAndStayAsTheyWere() throws Exception {
        onHost("mkdir closed; echo one >closed/file; chmod 0 closed/file; chmod 555 closed");
        String script = """
                set -e; cd closed; test -w file; echo two >>file; cat /d/closed/file
                mkdir folder; mkfifo folder/../pipe; ln -s file link; ln file twin; mv twin moved; rm moved link pipe
                rmdir folder/
                for writer in 1 2 3 4; do for n in $(seq 50); do : >$writer.$n; done & done; wait
                ls | wc -l
                """;

        assertThat(run(control(fake().build()), script).stdoutText()).isEmpty();
        assertThat(output(fake().build(), script)).isEqualTo("one\ntwo\n201");
        assertThat(onHost("stat -c %a closed closed/file; chmod 755 closed")).isEqualTo("555\n0");
    }

    @Test
    public void aChmodDuringALoanCounts() throws Exception {
        write("race.py", """
                import os, stat, threading
                def write():
                    while writing:
                        os.close(os.open("file", os.O_WRONLY))
                os.close(os.open("file", os.O_CREAT, 0o444))
                writing, lost = True, 0
                writer = threading.Thread(target=write)
                writer.start()
                for mode in [0o644, 0o440, 0o400, 0o444] * 100:
                    os.chmod("file", mode)
                    lost += any(stat.S_IMODE(os.stat("file").st_mode) not in (mode, mode | 0o600) for _ in range(20))
                print(lost, writer.is_alive())
                writing = False
                """, "rw-r--r--");

        assertThat(output(fake().build(), "python3 race.py")).isEqualTo("0 True");
        assertThat(onHost("stat -c %a file")).isEqualTo("444");
    }

    @Test
    public void aLoanEndsWithTheSandbox() throws Exception {
        onHost("mkdir -m 555 closed");
        Files.copy(Probes.compile("hold-loan"), scratch.resolve("hold"));
        String script = "cd closed; { ../hold & } | head -1";

        for (SandboxPolicy policy : variants()) {
            assertThat(output(policy, script)).isEqualTo("lent");
            assertThat(onHost("stat -c %a closed")).isEqualTo("555");
        }
        onHost("chmod 755 closed");
    }

    @Test
    public void theThreadAndNotTheInitCopiesALargeFileToTheLayer() throws Exception {
        // The init takes a file that has just been changed for a copy.
        onHost("mkdir top; head -c 2M /dev/zero >top/large; chmod 444 top/large; sleep 4");
        SandboxPolicy.Builder policy = SandboxPolicy.builder()
                .copyOnWrite(scratch.resolve("top"), "/d")
                .fakeRoot(true);
        String script = "echo >>/d/large; stat -c '%a %s' /d/large";

        assertThat(output(policy.build(), script)).isEqualTo("444 2097153");
        assertThat(output(policy.denySyscalls("fchownat").build(), script)).isEqualTo("444 2097152");
    }

    @Test
    public void aFolderOfTheHostIsRenamedInAReadOnlyOne() throws Exception {
        onHost("mkdir -p top/closed/old; echo text >top/closed/old/file; chmod 555 top/closed/old top/closed");
        SandboxPolicy policy = SandboxPolicy.builder()
                .copyOnWrite(scratch.resolve("top"), "/d")
                .fakeRoot(true)
                .build();
        String script = "cd /d/closed; perl -e 'rename \"old\", \"new\" or die $!'; cat new/file; stat -c %a . new";

        assertThat(output(policy, script)).isEqualTo("text\n555\n555");
        onHost("chmod -R u+w top");
    }

    @Test
    public void aLogStaysWholeWhileItsFolderIsRenamed() throws Exception {
        onHost("mkdir -p top/old; cd top/old; touch log $(seq 200)");
        SandboxPolicy policy = SandboxPolicy.builder()
                .copyOnWrite(scratch.resolve("top"), "/d")
                .fakeRoot(true)
                .build();
        String script = """
                cd /d; perl -e '$n++ while open(LOG, ">>old/log") && syswrite(LOG, "x"); print $n' >count &
                until [ -s old/log ]; do :; done
                perl -e 'rename "old", "new" or die $!' || exit; wait
                echo $(($(cat count) - $(stat -c %s new/log)))
                """;

        assertThat(output(policy, script)).isEqualTo("0");
    }

    @Test
    public void whatTheCommandCouldNotChangeStaysClosed() throws Exception {
        onHost("mkdir shown; echo text | tee shown/file plain >setuid; chmod 444 shown/file plain; chmod 4555 setuid");
        SandboxPolicy policy =
                fake().readOnly(scratch.resolve("shown"), "/shown").build();

        run(policy, "for file in /shown/file setuid plain; do echo more | tee -a $file; done");

        assertThat(onHost("stat -c '%a %s' shown/file setuid plain")).isEqualTo("444 5\n4555 5\n444 10");
    }

    @Test
    public void hiddenAndProtectedFilesAndStdinStayAsTheyWere() throws Exception {
        onHost("echo text | tee hidden protected plain >input; chmod 444 hidden protected plain input");
        SandboxPolicy policy = fake().hide("/d/hidden").protect("/d/protected").build();
        String script = "for file in hidden protected /dev/stdin plain; do echo more >>$file; chmod 4666 $file; done;"
                + " setfattr -n user.note -v set /dev/stdin; true";

        output(policy, sh(script).stdin(Redirect.from(scratch.resolve("input"))));

        assertThat(onHost("stat -c '%a %s' hidden protected input plain; getfattr input"))
                .isEqualTo("444 5\n444 5\n444 5\n666 10");
    }

    @Test
    public void aFurtherAndAPooledCommandHaveTheFakeRootToo() throws Exception {
        String script = "touch %s && chown 7 %1$s && chmod 4700 %1$s && echo done";

        RunResult further = closing(launcher.open(fake().build()))
                .run(sh(script.formatted("further")).build());
        RunResult pooled = closing(launcher.prepare(fake().build(), 1))
                .run(sh(script.formatted("pooled")).build());

        assertThat(further.stdoutText() + pooled.stdoutText()).isEqualTo("done\ndone\n");
        assertThat(onHost("stat -c %a further pooled")).isEqualTo("700\n700");
    }

    @Test
    public void whatRulesItOutIsRefusedByName() throws Exception {
        for (SyscallGroup group : List.of(SyscallGroup.DEBUG, SyscallGroup.NAMESPACES)) {
            assertThat(refusal(fake().allowSyscalls(group).build(), sh("true")))
                    .hasMessageContaining("fake-root cannot go with allow-syscalls " + group);
        }
        assertThat(refusal(fake().denySyscalls("fchmod").build(), sh("true")))
                .hasMessageContaining("fake-root cannot go with deny-syscalls fchmod");
    }

    private SandboxPolicy.Builder fake() {
        return withScratch().directory("/d").fakeRoot(true);
    }

    /** Each has the init trace in another way. */
    private List<SandboxPolicy> variants() {
        return List.of(
                fake().build(),
                fake().pidNamespace(false).build(),
                fake().memory(256 << 20)
                        .processes(64)
                        .cpuTime(Duration.ofMinutes(1))
                        .build());
    }

    private static SandboxPolicy control(SandboxPolicy policy) {
        return policy.toBuilder().fakeRoot(false).user(0, 0).build();
    }

    private void assertNothingPrivilegedOrForeign() throws Exception {
        assertThat(onHost("find . -mindepth 1 ! -type d -perm /6000 -o -type c -o ! -uid $(id -u) -o ! -gid $(id -g);"
                        + " getfattr -RhP -m security.capability ."))
                .isEmpty();
    }
}
