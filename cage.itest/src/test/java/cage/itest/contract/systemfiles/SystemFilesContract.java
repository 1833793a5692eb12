package cage.itest.contract.systemfiles;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.ModelBase;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Before;
import org.junit.Test;

/** What the default root takes from {@code /etc} and {@code /var}, on a host that each test makes up. */
public class SystemFilesContract extends ModelBase {
    private static final String OWN_FOLDERS = "mount --bind etc /etc; mount --bind lib /var/lib;"
            + " mount --bind temporary /var/tmp; mount -t tmpfs none /dev/shm; ";
    private static final String THEN_JAVA = "exec \"$@\"";
    private static final String POLICY = "/etc/ImageMagick-7/policy.xml";
    private static final String SURVEY = "cat /etc/tool/*.conf " + POLICY + " /var/lib/tool/table; /etc/tool/hook;"
            + " date +%Z; grep -rl PLANTED /etc /var; ls /etc/tool";
    private static final String SURVEYED = "exit 0: shipped|strict|table|hooked|JST|a.conf|hook";

    /** Runs each line of stdin from a pool. */
    public static final class Pooled {
        public static void main(String[] arguments) throws Exception {
            BufferedReader scripts = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            try (SandboxPool pool = Cage.launcher().prepare(SandboxPolicy.defaults(), 2)) {
                System.out.println("ready");
                for (String script = scripts.readLine(); script != null; script = scripts.readLine()) {
                    System.out.println(pool.run(Command.of("sh", "-c", script))
                            .stdoutText()
                            .strip());
                }
            }
        }
    }

    @Before
    public void makeUpAHost() throws Exception {
        assumeTrue("needs the time zones", Files.exists(Path.of("/usr/share/zoneinfo/Asia/Tokyo")));
        onHost("""
                umask 022; mkdir -p etc/ssl/certs etc/ImageMagick-7 lib/dpkg/info temporary
                cp -RP /etc/alternatives /etc/java* /etc/ld.so.cache /etc/passwd /etc/nsswitch.conf etc 2>/dev/null
                ln -s /usr/share/zoneinfo/Asia/Tokyo etc/localtime
                echo strict >.%s
                for file in pip.conf npmrc gitconfig odbc.ini environment hostname machine-id fstab profile \\
                    maven/settings.xml apt/auth.conf apt/sources.list R/Renviron.site ssl/private/key ssl/certs/host.pem \\
                    odbcinst.ini java-service/app.env java/jmxremote.password java/server.p12 \\
                    tool/added.conf profile.d/proxy.sh ImageMagick-7/policy.xml.bak ../lib/tool/state ../lib/db/rows; do
                    mkdir -p etc/$(dirname $file); echo "#PLANTED" >etc/$file
                done
                echo '<x url="https://me:PLANTED@example.org/"/>' >etc/ImageMagick-7/delegates.xml
                echo 'url=redis://host?auth=PLANTED&a=1 run --password=PLANTED -t' >etc/ImageMagick-7/log.xml
                mkdir -p etc/php/8/cli; printf '%%s\\n' '[PHP]' 'extension=a.so ; PLANTED' 'a.license = "PLANTED"' \\
                    'a.pass = $PLANTED' 'memory_limit = 128M' >etc/php/8/cli/php.ini
                touch "$(printf 'etc/ImageMagick-7/\\376')" "$(printf 'etc/ImageMagick-7/\\377')"
                ln -s ../pip.conf etc/ImageMagick-7/link
                printf '#!/bin/sh\\necho hooked\\n' >etc/tool/hook; chmod 755 etc/tool/hook
                echo table >lib/tool/table; md5sum lib/tool/table | sed 's|lib/|var/&|' >lib/dpkg/info/tool.md5sums
                echo 'db.password = PLANTED' >etc/tool/site.conf
                echo PLANTED >etc/tool/closed.conf; chmod 640 etc/tool/closed.conf
                echo shipped | tee etc/tool/a.conf >etc/tool/edited.conf
                """.formatted(POLICY));
        install("tool/a.conf tool/edited.conf tool/site.conf tool/closed.conf tool/hook pip.conf");
        onHost("echo PLANTED >>etc/tool/edited.conf");
    }

    @Test
    public void shippedAndChosenFilesAreShownAndNoSecret() throws Exception {
        Caller caller = host("");

        assertThat(caller.run("", SURVEY)).isEqualTo(SURVEYED);
        assertThat(caller.run("", "cat /etc/php/8/cli/php.ini"))
                .isEqualTo("exit 0: [PHP]|extension=a.so |memory_limit = 128M");
        // Under Landlock isolation no listing shows a bind.
        assertThat(caller.run("ro=/etc/pip.conf=/etc/pip.conf", "grep -rl PLANTED /etc /var /etc/pip.conf | sort -u"))
                .isEqualTo("exit 0: /etc/pip.conf");
    }

    @Test
    @NeedsNamespaces("without a prepared tree, only mounts can show the files")
    public void theSameIsShownWhereNothingCanBeWritten() throws Exception {
        Caller caller = host("mount -o remount,bind,ro /var/tmp; mount -o remount,bind,ro /dev/shm; ");

        assertThat(caller.run("", SURVEY)).isEqualTo(SURVEYED);
        assertThat(caller.run("", "grep -c cage-system /proc/self/mountinfo")).isEqualTo("exit 1: 0");
    }

    @Test
    public void theSameIsShownFromAFolderThatAllowsNoPrograms() throws Exception {
        assertThat(host("mount -o remount,bind,noexec /var/tmp; ").run("", SURVEY))
                .isEqualTo(SURVEYED);
    }

    @Test
    public void theNextLaunchSeesANewPackageAndANewPolicy() throws Exception {
        Caller caller = host("");
        Caller pool = callerOf(unshared(OWN_FOLDERS + THEN_JAVA), ChildJvm.command(List.of(), Pooled.class));
        assertThat(caller.run("", "cat /etc/tool/new.conf")).contains("No such file");

        write("etc/tool/new.conf", "new\n", "rw-r--r--");
        install("tool/new.conf");
        pool.type("cat /etc/tool/new.conf\n");
        assertThat(pool.readLine()).isEqualTo("new");
        assertThat(caller.run("", "cat /etc/tool/new.conf")).isEqualTo("exit 0: new");

        onHost("echo stricter >." + POLICY);
        assertThat(caller.run("", "cat " + POLICY)).isEqualTo("exit 0: stricter");

        onHost("chmod 600 ." + POLICY);
        assertThat(caller.run("", "cat " + POLICY)).contains("No such file");
    }

    @Test
    public void aRunningSandboxKeepsItsFilesAndUnusedOnesAreRemoved() throws Exception {
        Caller caller = host("");
        caller.start(
                "rw=" + scratch + "=" + scratch,
                "until test -e " + scratch + "/go; do sleep 0.02; done; cat " + POLICY);
        for (String policy : List.of("second", "third", "fourth")) {
            onHost("touch -d '1 hour ago' temporary/*/*; echo " + policy + " >." + POLICY);
            assertThat(caller.run("", "cat " + POLICY)).isEqualTo("exit 0: " + policy);
        }

        // A cleaner of temporary folders spares one that is locked.
        assertThat(onHost("for tree in temporary/*/*/; do flock -n $tree true || cat $tree" + POLICY + "; done"))
                .contains("strict");
        assertThat(onHost("cat temporary/*/*" + POLICY + " | sort; touch go")).isEqualTo("fourth\nstrict\nthird");
        assertThat(caller.ask("read")).isEqualTo("strict");
    }

    @Test
    public void aCommandCannotChangeWhatLaterSandboxesGet() throws Exception {
        Caller caller = host("");
        String script = "cd /t; echo control >file; for home in cage-*; do ls -A $home; mv $home gone; done";

        if (Run.isLandlock()) {
            // Nothing can cover the tree. The second is the same folder, by another mount of it.
            handOver(scratch.resolve("temporary"));
            for (String folder : List.of("/var/tmp", scratch + "/temporary")) {
                assertThat(caller.run("rw=" + folder, "mv " + folder + "/cage-system-* " + folder + "/gone"))
                        .startsWith("SandboxException: landlock isolation cannot enforce");
            }
            assertThat(caller.run("", "cat " + POLICY)).isEqualTo("exit 0: strict");
        } else {
            assertThat(caller.run("rw=/var/tmp=/t", "(" + script + ") 2>/dev/null; ls /t"))
                    .matches("exit 0: cage-history-\\d+\\|cage-private-\\d+\\|cage-system-\\d+\\|file");
            // The same folder, by another mount of it.
            assertThat(caller.run("rw=" + scratch + "/temporary=/t", "ls -A /t/cage-system-*"))
                    .isEqualTo("exit 0:");
        }
        onHost("ls temporary/*/*" + POLICY + " && rm -r temporary/*");
        assertThat(caller.run("", "cat " + POLICY)).isEqualTo("exit 0: strict");
    }

    /** Records files of etc as a package's settings, in dpkg's database. */
    private void install(String files) throws Exception {
        onHost("(echo Package: tool; echo Conffiles:; cd etc; md5sum " + files
                + " | while read sum name; do echo \" /etc/$name $sum\"; done; echo) >>lib/dpkg/status");
    }

    private Caller host(String changes) throws Exception {
        return caller(unshared(OWN_FOLDERS + changes + THEN_JAVA), List.of());
    }
}
