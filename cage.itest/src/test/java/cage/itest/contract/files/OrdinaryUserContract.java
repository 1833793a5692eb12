package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxPolicy;
import cage.itest.cli.Typed;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.ModelBase;
import java.util.List;
import org.junit.Test;

/** A command can do what any ordinary user can, and is refused in the same words. */
public class OrdinaryUserContract extends ModelBase {
    private static final String OPEN_FILES = "ulimit -Sn; ulimit -Hn";

    @Test
    public void anotherUsersIdsAreNotPermitted() throws Exception {
        assumeProgram("python3");
        write("ids.py", """
                import errno, os
                def attempt(call, *arguments):
                    try:
                        call(*arguments)
                        return "done"
                    except OSError as error:
                        return errno.errorcode[error.errno]
                for uid, gid in (os.getuid(), os.getgid()), (4321, 4321):
                    print(*{attempt(os.chown, "/tmp", uid, -1), attempt(os.lchown, "/tmp", -1, gid),
                            attempt(os.setuid, uid), attempt(os.setegid, gid), attempt(os.setresuid, -1, -1, uid)})
                """, "rw-r--r--");

        for (SandboxPolicy.Builder policy : Run.isLandlock()
                ? List.of(sharingScratch())
                : List.of(
                        sharingScratch(),
                        sharingScratch().user(0, 0),
                        sharingScratch().user(7, 8))) {
            assertThat(output(policy.build(), "python3 ids.py")).isEqualTo("done\nEPERM");
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no loopback")
    public void pingReachesTheSandboxsOwnLoopback() throws Exception {
        assumeProgram("ping");
        // With a limit on processes, an ordinary user's init makes the network itself.
        for (SandboxPolicy policy : List.of(
                DEFAULTS, SandboxPolicy.builder().processes(8).user(7, 8).build())) {
            assertThat(output(policy, "ping -c 1 localhost")).contains("1 received");
        }
    }

    @Test
    public void theSoftLimitOfOpenFilesIsNotTheJvmsRaisedOne() throws Exception {
        assertThat(caller("prlimit", "--nofile=1024:3000").run("", OPEN_FILES)).isEqualTo("exit 0: 1024|3000");
        assertThat(Typed.output(scratch, "prlimit --nofile=2000:3000 cage run sh -c '" + OPEN_FILES + "'"))
                .isEqualTo("2000\n3000\n");
        assertThat(output(SandboxPolicy.builder().openFiles(1500).build(), OPEN_FILES))
                .isEqualTo("1500\n1500");
    }
}
