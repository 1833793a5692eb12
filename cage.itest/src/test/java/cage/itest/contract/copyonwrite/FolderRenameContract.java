package cage.itest.contract.copyonwrite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Changes;
import cage.api.Command;
import cage.api.JavaCommand;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import org.junit.Before;
import org.junit.Test;

/** Renames of the host's folders, which overlayfs refuses until the init has helped. */
@NeedsNamespaces("Landlock isolation refuses copy-on-write")
public class FolderRenameContract extends CopyOnWriteBase {
    /** {@code move} prints how a rename ends, and {@code show} all that can be seen of a tree. */
    private static final String PRELUDE = """
            import ctypes, errno, os, signal, stat, sys, threading
            libc = ctypes.CDLL(None, use_errno=True)
            NOREPLACE, EXCHANGE, CWD = 1, 2, -100
            def move(old, new, flags=0, at=CWD, to=CWD):
                failed = libc.renameat2(at, old.encode(), to, new.encode(), flags)
                print(errno.errorcode[ctypes.get_errno()] if failed else 'ok', end=' ', flush=True)
            def show(path, names={}):
                s = os.lstat(path)
                print(path, oct(s.st_mode), s.st_mtime_ns if s.st_mtime < 1e9 else 'new', end=' ')
                if stat.S_ISDIR(s.st_mode):
                    print([(name, os.getxattr(path, name)) for name in sorted(os.listxattr(path))])
                    for name in sorted(os.listdir(path)):
                        show(path + '/' + name)
                else:
                    print(s.st_nlink, names.setdefault(s.st_ino, path), os.readlink(path) if stat.S_ISLNK(s.st_mode)
                          else open(path).read() if stat.S_ISREG(s.st_mode) else '')
            """;

    private static final String MOVE = "move('d', 'e')";

    /** Moves its first argument to its second. */
    public static final class AtomicMove {
        private AtomicMove() {}

        public static void main(String[] arguments) throws IOException {
            Files.move(Path.of(arguments[0]), Path.of(arguments[1]), StandardCopyOption.ATOMIC_MOVE);
        }
    }

    @Before
    public void needsPython() {
        assumeProgram("python3");
    }

    @Test
    public void gitMovesAFolderAndApplyingMovesTheHosts() throws Exception {
        assumeProgram("git");
        onHost("git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm first");

        RunResult result = run(policy(), Command.of("git", "mv", "d", "e"));
        assertThat(host.resolve("d/c")).exists();
        result.changes().orElseThrow().apply();

        assertThat(onHost("git status --short; ls")).isEqualTo("R  d/c -> e/c\na\nb\ne\n");
    }

    @Test
    public void javaMovesOneAtomically() throws Exception {
        JavaCommand java = JavaCommand.builder(
                        AtomicMove.class.getName(), List.of(Run.stage().resolve("classes")))
                .build();

        RunResult result = run(
                java.addTo(policy().build()).toBuilder(), java.command("d", "e").build());

        assertThat(list(result)).containsExactly("removed /w/d", "removed /w/d/c", "added /w/e", "added /w/e/c");
    }

    @Test
    public void resultsAndErrorsAreThoseOfAPlainDisk() throws Exception {
        String setUp = "for n in $(seq 16) full locked/in; do mkdir -p $n/s; echo $n >$n/s/f; done;"
                + " mkdir empty; ln -s . here; ln -s 9 nine; chmod 555 locked";

        assertThat(asOnAPlainDisk(setUp, """
                move('1', 'empty'); move('2', 'full'); move('2', '2/s/x'); move('2/s', '2'); move('2', 'a')
                move('2', '3', NOREPLACE); move('2', 'missing/x'); move('2', 'locked/x'); move('locked/in', 'x')
                move('2/.', 'x'); move('nine/', 'x'); move('2', 'x', EXCHANGE); move('2', '/tmp/x'); move('2', 'x' * 256)
                move('2', '2'); move('3', 'n3', NOREPLACE); move('4', '5', EXCHANGE); move('a', '6', EXCHANGE)
                move('7//', 'n7/'); move('/w/8', '/w/full/../n8'); move('here/nine/s', 'here/n9')
                ten, eleven = os.open('10', os.O_PATH), os.open('11', os.O_RDONLY)
                move('s', 'n10', 0, ten, eleven); move(f'/proc/self/fd/{eleven}/s', '/proc/self/cwd/n11')
                os.mkdir('fresh'); move('12', 'fresh'); move('fresh', '12'); move('13/s', '12/n13')
                os.rename('14', 'n14'); os.rename('15', 'n15', src_dir_fd=os.open('.', os.O_PATH))
                os.chdir('16/s'); move('../../16', '../../n16'); os.chdir('/w')
                """))
                .startsWith(
                        "ok ENOTEMPTY EINVAL ENOTEMPTY ENOTDIR EEXIST ENOENT EACCES EACCES EBUSY ENOTDIR ENOENT EXDEV"
                                + " ENAMETOOLONG " + "ok ".repeat(13) + ". ");
    }

    @Test
    public void allThatTheFolderHoldsStaysAsItIs() throws Exception {
        String setUp = """
                mkdir -p d/locked/in d/shared d/sticky d/empty d/$(printf 'n/%.0s' $(seq 100)) inherits
                echo x >d/locked/in/x; ln d/c d/locked/c; ln d/c d/shared/c; echo edited >d/edited; touch d/gone
                ln -s c d/link; ln -s /nowhere d/dangling; mkfifo d/fifo
                setfacl -m m::rx -m d:g::r d/shared; setfacl -m d:o::- inherits; setfattr -n user.note -v kept d
                chmod 555 d/locked/in d/locked; chmod 2750 d/shared; chmod 1777 d/sticky; chmod 400 d/c
                """;
        assumeProgram("setfacl");
        assumeProgram("setfattr");

        assertThat(asOnAPlainDisk(setUp, """
                log = open('d/edited', 'a'); os.remove('d/gone'); os.mkdir('d/made'); made = os.open('d/made', os.O_PATH)
                os.chmod('d/locked', 0); move('d', 'inherits/e'); print(oct(os.stat('inherits/e/locked').st_mode))
                os.chmod('inherits/e/locked', 0o555); log.write('more'); log.close(); os.mkdir('later', dir_fd=made)
                """))
                .startsWith("ok 0o40000\n")
                .contains("e/shared/c 0o100400 86400000000000 3 ./inherits/e/c", "e/shared 0o42750", "user.note");
    }

    @Test
    public void aSignalFailsNoRename() throws Exception {
        // Overlayfs itself gives up copying a file for a signal.
        onHost("yes | head -c 8M >a");

        assertThat(python(policy(), """
                signal.signal(signal.SIGALRM, lambda *_: None)
                signal.setitimer(signal.ITIMER_REAL, 0.001, %de-9)
                for _ in range(1000):
                    os.rename('a', 'z'); os.rename('z', 'a')
                os.rename('d', 'e')
                signal.setitimer(signal.ITIMER_REAL, 0)
                print(os.listdir('e'))
                """.formatted(
                                Run.scaled(Duration.ofNanos(500_000)).toNanos())))
                .isEqualTo("['c']\n");
    }

    /** A file's change time tells whether it has been copied to the layer. */
    @Test
    public void anInterruptNeedNotWaitForALargeFolder() throws Exception {
        manyFiles();

        assertThat(python(policy(), """
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                first = 'old/' + os.listdir('old')[0]
                before = os.stat(first).st_ctime_ns
                child = os.fork()
                if not child:
                    os._exit(libc.rename(b'old', b'new'))
                while os.stat(first).st_ctime_ns == before:
                    pass
                os.kill(child, signal.SIGINT)
                print(os.waitpid(child, 0)[1], os.path.exists('new'))
                print(sum(entry.stat().st_ctime_ns < os.stat(first).st_ctime_ns for entry in os.scandir('old')) > 0)
                """)).isEqualTo("2 False\nTrue\n");
    }

    @Test
    public void aProcessThatConfinesItselfStaysConfined() throws Exception {
        // Any Landlock rule for files forbids renames from one folder to another, with EXDEV.
        RunResult result = run(policy(), script("""
                os.mkdir('into')
                ruleset = libc.syscall(444, ctypes.byref(ctypes.c_uint64(1 << 9)), 8, 0)
                print(libc.syscall(446, ruleset, 0), end=' ')
                move('d', 'into/d')
                """));

        assertThat(result.stdoutText()).isEqualTo("0 EXDEV ");
        assertThat(list(result)).containsExactly("added /w/into");
    }

    @Test
    public void manyThreadsRenameAtOnceAndOneWinsEachFolder() throws Exception {
        onHost("for n in $(seq 0 19); do mkdir -p all/$n/s; touch all/$n/s/f all/$n/g; done");

        assertThat(python(policy(), """
                def take(n):
                    libc.rename(b'all/%d' % (n // 2), b'all/new%d' % n)
                threads = [threading.Thread(target=take, args=(n,)) for n in range(40)]
                [thread.start() for thread in threads]; [thread.join() for thread in threads]
                print(sorted(int(name[3:]) // 2 for name in os.listdir('all')) == list(range(20)))
                print(sum(len(files) for _, _, files in os.walk('all')))
                """)).isEqualTo("True\n40\n");
    }

    @Test
    public void aProgramThatAppendsMeanwhileSplitsNoFile() throws Exception {
        onHost("for n in $(seq 100); do echo old >d/$n; done");

        assertThat(python(policy(), """
                writer = os.fork()
                while not writer:
                    for n in range(1, 101):
                        libc.close(libc.open(b'd/%d' % n, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644))
                move('d', 'e')
                os.kill(writer, signal.SIGKILL)
                print(os.path.exists('d'), {open(f'e/{n}').read() for n in range(1, 101)}, os.access('e', os.W_OK))
                """)).isEqualTo("ok False {'old\\n'} True\n");
    }

    @Test
    public void aCommandThatIsKilledHalfWayLeavesTheFolderWholeForTheNext() throws Exception {
        onHost("cd d; seq 1000 | xargs touch");
        SandboxProcess sandbox = closing(launcher.open(policy().build()));
        Command step = script("""
                threading.Thread(target=move, args=('d', 'e')).start()
                while not os.path.exists('e'):
                    pass
                print('past its limit', flush=True)
                """);

        Outcome outcome = sandbox.run(step.toBuilder().maxOutput(1).build()).outcome();
        RunResult next = sandbox.run(Command.of("sh", "-c", "echo [de]/* | wc -w; ls -d [de] | wc -l"));

        assertThat(outcome.limit()).contains(Limit.MAX_OUTPUT);
        assertThat(next.stdoutText()).isEqualTo("1001\n1\n");
    }

    /** The init serves renames while it walks the layer, and so can meet a folder twice. */
    @Test
    public void whatIsRenamedCountsOnceTowardsTheLayersSize() throws Exception {
        assertThat(python(policy().cowSize(6 << 20), """
                import time
                for name in 'one', 'other', 'one/many':
                    os.mkdir(name)
                for n in range(1000):
                    os.mknod(f'one/many/{n}')
                end = time.monotonic() + 1
                while time.monotonic() < end:
                    os.rename('one/many', 'other/many'); os.rename('other/many', 'one/many')
                print(len(os.listdir('one/many')))
                """)).isEqualTo("1000\n");
    }

    @Test
    public void itNeedsNeitherProcNorADumpableProcess() throws Exception {
        assertThat(python(policy().mountProc(false).memory(1 << 30), """
                libc.prctl(4, 0, 0, 0, 0)
                threading.Thread(target=move, args=('d', 'e', 0, os.open('.', os.O_PATH))).start()
                """)).isEqualTo("ok ");
    }

    @Test
    public void itWorksInANestedSandbox() throws Exception {
        assumeProgram("unshare");
        String nested = "mkdir /tmp/v; mount --bind /w /tmp/v; python3 -c \"$0\"";
        Command command = Command.of("unshare", "-rm", "sh", "-ec", nested, PRELUDE + "move('/tmp/v/d', '/tmp/v/e')");

        assertThat(run(policy().allowSyscalls(SyscallGroup.NAMESPACES), command).stdoutText())
                .isEqualTo("ok ");
    }

    @Test
    public void itNeedsATracerButNoListener() throws Exception {
        assertThat(byCommandLine(Probes.compile("refusing") + " listener", MOVE))
                .isEqualTo("ok ");

        String both = MOVE + "; move('a', 'z')";
        assertThat(byCommandLine(Probes.compile("refusing") + " ptrace", both)).isEqualTo("EXDEV ok ");
        assertThat(python(policy().allowSyscalls(SyscallGroup.DEBUG), both)).isEqualTo("EXDEV ok ");
    }

    @Test
    public void theCommandGetsNoCallThatItLacked() throws Exception {
        assertThat(python(policy().denySyscalls("renameat2"), "move('d', 'e', NOREPLACE)"))
                .isEqualTo("EPERM ");
        assertThat(python(policy().denySyscalls("mkdirat"), MOVE)).isEqualTo("EXDEV ");
        assertThat(python(policy().denySyscalls("sync"), MOVE)).isEqualTo("ok ");
    }

    @Test
    public void aMountInsideStaysWhereItIs() throws Exception {
        onHost("mkdir -p d/s/point; mkdir ../other");
        SandboxPolicy.Builder policy = policy().tmpfs("/w/d/s/point").copyOnWrite(scratch.resolve("other"), "/v");

        RunResult result = run(policy, script(MOVE + "; move('d/s', '/v/s'); print(os.path.ismount('d/s/point'))"));

        assertThat(result.stdoutText()).isEqualTo("EBUSY EXDEV True\n");
        assertThat(list(result)).isEmpty();
    }

    @Test
    public void hiddenAndProtectedPathsStayWhereTheyAre() throws Exception {
        onHost("mkdir -p guards/s free; touch guards/s/file free/file");
        SandboxPolicy.Builder policy = policy().hide("/w/d/c").protect("/w/guards/s");

        RunResult result = run(policy, script(MOVE + "; move('guards', 'x'); move('free', 'd/free')"));

        assertThat(result.stdoutText()).isEqualTo("EBUSY EBUSY ok ");
        assertThat(list(result)).hasSize(4).allMatch(change -> change.contains("/free"));
    }

    @Test
    public void anotherUsersFileKeepsItsFolderInPlace() throws Exception {
        assumeRoot();
        onHost("touch d/theirs; chown 4711 d/theirs");

        RunResult result = run(policy(), script(MOVE));

        assertThat(result.stdoutText()).isEqualTo("EXDEV ");
        assertThat(list(result)).isEmpty();
    }

    /** Each try has a little more room, so the disk fills at every step of the help. */
    @Test
    public void aFullDiskChangesNothing() throws Exception {
        assumeRoot();
        assumeTrue("there are no loop devices", Files.exists(Path.of("/dev/loop-control")));
        onHost(
                "for n in $(seq 8); do mkdir -p d/$n/s; echo $n >d/$n/s/f; done; cd ..; mkdir disk; truncate -s 4M image; "
                        + assumeProgram("mkfs.ext4") + " -qb 1024 -m 0 -O ^has_journal image");
        String onDisk =
                "unshare -m sh -ec 'mount -o loop,nodelalloc ../image ../disk; XDG_STATE_HOME=%s/disk exec \"$@\"' -";

        assertThat(byCommandLine(onDisk.formatted(scratch), """
                tree = lambda top: sorted((path[1:], sorted(names + files)) for path, names, files in os.walk(top))
                before = tree('d')
                os.system('dd if=/dev/zero of=filler bs=1K 2>/dev/null')
                while libc.rename(b'd', b'e'):
                    print(errno.errorcode[ctypes.get_errno()], tree('d') == before, sorted(os.listdir()))
                    os.truncate('filler', os.path.getsize('filler') - 1024)
                print(tree('e') == before)
                """))
                .matches("(ENOSPC True \\['a', 'b', 'd', 'filler']\n){25,}True\n");
    }

    @Test
    public void theCopiesCountTowardsTheLayersSize() throws Exception {
        onHost("head -c 2M /dev/zero >d/large");

        RunResult result = launcher.run(policy().cowSize(1 << 20).build(), script(MOVE));
        closing(result.changes().orElseThrow());

        assertThat(result.outcome().limit()).contains(Limit.COW_SIZE);
    }

    /** The command stops the process that helps it, once that has begun to move files. */
    @Test
    public void othersGoOnMeanwhileAndAKillHalfWayLosesNothing() throws Exception {
        manyFiles();
        SandboxProcess sandbox = closing(launcher.start(policy().build(), script("""
                import time
                threading.Thread(target=move, args=('old', 'new')).start()
                while not os.path.exists('new') and threading.active_count() > 1:
                    time.sleep(0.001)
                libc.kill(-1, signal.SIGSTOP)
                print(flush=True)
                time.sleep(3600)
                """)));
        sandbox.inputReader().readLine();

        assertThat(sandbox.run(script("move('a', 'z'); move('b', '/tmp/b')")).stdoutText())
                .isEqualTo("ok EXDEV ");
        sandbox.kill();
        sandbox.await();
        closing(sandbox.changes().orElseThrow()).apply();

        assertThat(host.toFile().list()).isSubsetOf("b", "d", "new", "old", "z");
        assertThat(onHost("find . -name '[0-9]*' -exec cat {} + | sort -u").lines())
                .hasSize(MANY);
    }

    private SandboxPolicy.Builder policy() {
        return SandboxPolicy.builder().copyOnWrite(host, "/w").directory("/w").stopWithCaller(true);
    }

    private static Command script(String lines) {
        return Command.of("python3", "-c", PRELUDE + lines);
    }

    private RunResult run(SandboxPolicy.Builder policy, Command command) throws Exception {
        RunResult result = launcher.run(policy.build(), command);
        result.changes().ifPresent(this::closing);
        assertThat(result.outcome().succeeded())
                .as(result + ": " + result.stderrText())
                .isTrue();
        return result;
    }

    private String python(SandboxPolicy.Builder policy, String lines) throws Exception {
        return run(policy, script(lines)).stdoutText();
    }

    private String byCommandLine(String wrapper, String lines) throws Exception {
        Files.writeString(scratch.resolve("script"), PRELUDE + lines);
        return onHost("XDG_STATE_HOME=%s %s %s run --backend %s --cow .:/w --chdir /w python3 - <../script 2>../log"
                .formatted(layers, wrapper, Run.cageCommand(), backend));
    }

    /** Runs the lines on a writable copy too, compares both trees, applies the changes and compares again. */
    private String asOnAPlainDisk(String setUp, String lines) throws Exception {
        onHost(setUp + "\nfind . -exec touch -hd @86400 {} +; cp -a . ../plain");
        closing(() -> onHost("chmod -R u+rwx . ../plain"));
        Command command = script(lines + "show('.')");
        SandboxPolicy.Builder plain =
                SandboxPolicy.builder().writable(scratch.resolve("plain"), "/w").directory("/w");

        RunResult result = run(policy(), command);
        assertThat(result.stdoutText()).isEqualTo(run(plain, command).stdoutText());

        Changes changes = result.changes().orElseThrow();
        changes.trust(change -> true);
        changes.apply();
        assertThat(onHost("diff -r --no-dereference -x fifo . ../plain")).isEmpty();
        return result.stdoutText();
    }

    private static List<String> list(RunResult result) throws Exception {
        return result.changes().orElseThrow().list().stream()
                .map(Object::toString)
                .toList();
    }
}
