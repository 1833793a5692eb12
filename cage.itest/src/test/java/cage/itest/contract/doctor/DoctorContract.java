package cage.itest.contract.doctor;

import static cage.itest.harness.TakesTurns.Commons.SHARED_MEMORY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.Examination;
import cage.api.Finding;
import cage.api.Isolation;
import cage.api.Network;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.itest.harness.KernelLandlock;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.harness.TakesTurns;
import cage.itest.model.ModelBase;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** What an examination finds, and that its suggestions make the command work. */
public class DoctorContract extends ModelBase {
    private static final SandboxPolicy LANDLOCK =
            SandboxPolicy.builder().isolation(Isolation.landlock()).build();
    private static final String FILE = "rw-r--r--";
    private static final String PROGRAM = "rwxr-xr-x";

    /** For a sandbox whose /tmp is on disk. */
    private static final String HOLDS_MEMORY = "dd if=/dev/zero bs=30M count=1 | { sleep 1; cat >/dev/null; }";

    @Test
    public void aCommandThatMeetsNothingGetsNoAdvice() throws Exception {
        write("old/result", "from a run outside", FILE);
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            // Without an init, the background job outlives the command and must not hold up the report.
            Examination report = launcher.examine(
                    policy,
                    sh("cat /no/such/file; ls /usr/none; sleep 600 & echo $!").build());
            long job = Long.parseLong(report.result().orElseThrow().stdoutText().strip());
            if (!policy.pidNamespace()) {
                assertThat(ProcessHandle.of(job).orElseThrow().destroyForcibly())
                        .isTrue();
            }

            assertThat(major(report)).isEmpty();
            assertThat(report.gaps()).isEmpty();
        }
        // Under Landlock the path lies in the private temporary folder.
        SandboxPolicy own = Run.isLandlock()
                ? DEFAULTS
                : SandboxPolicy.builder().tmpfs(scratch.toString()).build();
        assertThat(major(launcher.examine(
                        own,
                        sh((Run.isLandlock() ? "mkdir -p " + scratch + "; " : "") + "cd " + scratch
                                        + "; ls old; mkdir old; ls old/result; true")
                                .build())))
                .isEmpty();
    }

    @Test
    public void threadsAndTheirProbesAreNoFinding() throws Exception {
        assumeProgram("python3");
        // The first thread makes call after call until the second, which is traced after it, has done its work.
        Examination report = launcher.examine(DEFAULTS, Command.of("python3", "-c", """
                import os, threading
                second = threading.Thread(target=lambda: os.execv("/bin/true", ["true"]))
                second.start()
                while True: os.sched_yield()
                """));

        assertThat(report.succeeded()).isTrue();
        assertThat(major(report)).isEmpty();
        assertThat(report.findings()).extracting(Finding::subject).doesNotContain("clone3");
    }

    @Test
    public void aHiddenScriptGetsItsPackageAndThatOfItsInterpreter() throws Exception {
        Path shell = Files.copy(
                Path.of("/bin/sh"),
                Files.createDirectories(scratch.resolve("shell/bin")).resolve("sh"));
        write("tool/share/text", "found\n", FILE);
        Path tool = write("tool/bin/tool", "#!" + shell + "\ncat ${0%/*}/../share/text\n", PROGRAM);
        SandboxPolicy withTool = readOnly("tool").build();

        assertThat(launcher.examine(DEFAULTS, Command.of(tool.toString()))
                        .startFailure()
                        .orElseThrow())
                .contains("not found");
        assertThat(cure(DEFAULTS, Command.of(tool.toString()))).containsExactly(ro("tool"), ro("shell"));
        assertThat(cure(withTool, Command.of(tool.toString()))).containsExactly(ro("shell"));
        assertThat(cure(withTool, sh(tool.toString()).build())).containsExactly(ro("shell"));
    }

    @Test
    public void anInterpreterLineCannotLeadTheInitToTheHostsFiles() throws Exception {
        Path content = write("hidden/named-only-in-the-script", "", PROGRAM);
        Path script = write("hidden/script", "#!" + content + "\n", PROGRAM);

        Examination report = launcher.examine(
                DEFAULTS,
                sh("for n in $(seq 3 40); do echo \"#!/proc/self/fd/$n/.." + script
                                + "\" >s; chmod +x s; ./s; done; false")
                        .build());

        assertThat(report.findings()).extracting(Finding::subject).doesNotContain(content.toString());
    }

    @Test
    public void aHiddenLibraryIsFoundAndALinkIsFollowed() throws Exception {
        write("f.c", "int f(void) { return 0; }", FILE);
        write("main.c", "int f(void); int main(void) { return f(); }", FILE);
        onHost(
                "cd " + scratch + " && mkdir -p app/bin dep/lib links/bin && gcc -shared -fPIC -o dep/lib/libf.so f.c"
                        + " && gcc -o app/bin/app main.c -Ldep/lib -lf -Wl,-rpath,$PWD/dep/lib && ln -s ../../app/bin/app links/bin");
        String link = scratch + "/links/bin/app";

        assertThat(cure(readOnly("app").build(), Command.of(scratch + "/app/bin/app")))
                .containsExactly(ro("dep"));
        assertThat(cure(readOnly("dep").build(), Command.of(link))).containsExactly(ro("links"), ro("app"));
        SandboxPolicy dangling = readOnly("dep")
                .readOnly(scratch.resolve("links"), scratch + "/links")
                .build();
        assertThat(cure(dangling, Command.of(link))).containsExactly(ro("app"));
        assertThat(cure(dangling, sh(link).build())).containsExactly(ro("app"));
    }

    @Test
    public void manyFilesFoldIntoTheirFolderAndOneStaysAlone() throws Exception {
        for (String name : List.of("data/a", "data/b", "data/c", "other/d", "other/e")) {
            write(name, name, FILE);
        }

        assertThat(cure(
                        DEFAULTS,
                        sh("cat $0/data/a $0/data/b $0/data/c $0/other/d".replace("$0", scratch.toString()))
                                .build()))
                .containsExactlyInAnyOrder(ro("data"), ro("other/d"));
    }

    @Test
    public void aRefusedWriteGetsItsFolderAndTheExaminationWritesNothing() throws Exception {
        Path out = Files.createDirectories(scratch.resolve("work/out"));
        String work = renamed(handOver(out.getParent()), "/work");
        SandboxPolicy policy =
                SandboxPolicy.builder().readOnly(scratch.resolve("work"), work).build();

        Examination report =
                launcher.examine(policy, sh("echo > " + work + "/out/a").build());
        assertThat(major(report)).extracting(Finding::kind).containsExactly(Finding.Kind.REFUSED_WRITE);
        assertThat(out).isEmptyDirectory();

        assertThat(cure(policy, sh("cd " + work + "/out; echo > a").build())).containsExactly(rw(out, work + "/out"));
        assertThat(cure(policy, sh("mkdir " + work + "/new").build())).containsExactly(rw(out.getParent(), work));
        assertThat(cure(DEFAULTS, sh("echo > " + out + "/b").build())).containsExactly("--rw " + out);
        assertThat(out.toFile().list()).containsExactlyInAnyOrder("a", "b");
    }

    @Test
    @NeedsNamespaces("a tmpfs is a mount")
    public void aNewFolderAmongTheHostsOwnGetsATmpfsUnlessTheCallerCouldNotMakeItEither() throws Exception {
        String folder = "/usr/" + uniqueName();
        Command command = sh("mkdir -p " + folder + "/a").build();

        if (Files.isWritable(Path.of("/usr"))) {
            assertThat(cure(DEFAULTS, command)).containsExactly("--tmpfs " + folder);
        } else {
            assertThat(major(launcher.examine(DEFAULTS, command))).isEmpty();
        }
    }

    @Test
    @NeedsNamespaces("it binds a file under other names")
    public void aFileThatIsBoundAloneCannotBeReplacedSoItsFolderIsToBeBound() throws Exception {
        Path file = write("data/f", "a\n", FILE);
        Path folder = file.getParent();

        Examination report = launcher.examine(
                SandboxPolicy.builder().writable(file, "/f").build(), Command.of("sed", "-i", "s/a/b/", "/f"));
        assertThat(major(report))
                .singleElement()
                .asString()
                .contains("bind its folder", "--rw " + folder + ":/work,", "/work/f");
        output(SandboxPolicy.builder().writable(folder, "/work").build(), "sed -i s/a/b/ /work/f");
        assertThat(file).hasContent("b");

        for (String inside : List.of("/data", "/tmp/data")) {
            SandboxPolicy policy =
                    SandboxPolicy.builder().writable(file, inside + "/f").build();
            assertThat(cure(policy, Command.of("sed", "-i", "s/$/c/", inside + "/f")))
                    .containsExactly("--rw " + folder + ":" + inside);
        }
        assertThat(file).hasContent("bcc");
    }

    @Test
    @NeedsNamespaces("it allows a group of system calls")
    public void aLeakCheckerGetsTheGroupDebugUnderWhichOnlyLimitsAreSeen() throws Exception {
        Path program = Probes.compile("echo-uid", "-fsanitize=address");
        SandboxPolicy.Builder policy = SandboxPolicy.builder().readOnly(program, "/program");

        assertThat(cure(policy.build(), Command.of("/program"))).containsExactly("--allow-syscalls debug");

        Examination report =
                launcher.examine(policy.allowSyscalls(SyscallGroup.DEBUG).build(), Command.of("/program"));
        assertThat(report.succeeded()).isTrue();
        assertThat(report.gaps()).singleElement().asString().contains("group debug");
    }

    @Test
    public void aDeniedCallIsNamedWithItsGroupOrThePolicysOwnDenial() throws Exception {
        if (!Run.isLandlock()) {
            assertThat(cure(DEFAULTS, Command.of("unshare", "-U", "true")))
                    .containsExactly("--allow-syscalls namespaces");
        }

        assertThat(major(launcher.examine(DEFAULTS, sh("touch a; chown 5 a").build())))
                .singleElement()
                .satisfies(finding -> assertThat(finding.remedy()).isEmpty())
                .asString()
                .contains("only one user");

        SandboxPolicy policy =
                SandboxPolicy.builder().denySyscalls("mkdir", "mkdirat").build();
        assertThat(major(launcher.examine(policy, Command.of("mkdir", "/tmp/a"))))
                .singleElement()
                .asString()
                .contains("denied call mkdir", "deny-syscalls");
    }

    @Test
    @NeedsNamespaces("it needs TCP sockets")
    public void aServerOfTheHostIsFoundAndAPortThatNobodyHasIsNoise() throws Exception {
        Command connect;
        try (ServerSocket server = new ServerSocket(0, 5, InetAddress.getByName("127.0.0.1"))) {
            connect = Command.of("bash", "-c", ": </dev/tcp/127.0.0.1/" + server.getLocalPort());

            assertThat(major(launcher.examine(DEFAULTS, connect)))
                    .extracting(Finding::subject)
                    .containsExactly("127.0.0.1:" + server.getLocalPort());
            assertThat(cure(DEFAULTS, connect)).containsExactly("--host-service localhost:" + server.getLocalPort());
        }
        assertThat(major(launcher.examine(DEFAULTS, connect))).isEmpty();
    }

    @Test
    @NeedsNamespaces("it needs TCP sockets")
    public void aRefusedPortIsAddedToThoseAllowed() throws Exception {
        assumeTrue("needs Landlock's port rules", KernelLandlock.hasPortRules());
        int port = closing(new ServerSocket(0, 5, InetAddress.getByName("127.0.0.1")))
                .getLocalPort();
        SandboxPolicy policy =
                SandboxPolicy.builder().network(Network.host().connectOnly(1)).build();

        assertThat(cure(policy, Command.of("bash", "-c", ": </dev/tcp/127.0.0.1/" + port)))
                .containsExactly("--connect-ports 1," + port);
    }

    @Test
    @NeedsNamespaces("it needs UDP sockets")
    public void aNameThatIsLookedUpIsReported() throws Exception {
        // The query goes no further than the sandbox's own loopback.
        Examination report = launcher.examine(DEFAULTS, Command.of("getent", "hosts", "db.invalid"));

        assertThat(major(report)).extracting(Finding::subject).containsExactly("db.invalid");
        assertThat(report.suggestions()).map(Object::toString).containsExactly("--allow-host db.invalid");
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void eachCapIsNamedAndRaised() throws Exception {
        Command twoMebibytes = sh("head -c 2000000 /dev/zero > /tmp/big").build();

        if (Run.isLandlock()) {
            assertThat(cure(SandboxPolicy.builder().cowSize(1 << 20).build(), twoMebibytes))
                    .containsExactly("--cow-size 4M");
        } else {
            assertThat(cure(SandboxPolicy.builder().tmpfs("/tmp", 1 << 20).build(), twoMebibytes))
                    .containsExactly("--tmpfs /tmp:4M");
        }
        assertThat(cure(SandboxPolicy.builder().fileSize(1 << 20).build(), twoMebibytes))
                .containsExactly("--file-size 4M");
        assertThat(cure(SandboxPolicy.builder().maxOutput(2).build(), Command.of("echo", "four")))
                .containsExactly("--max-output 8");
        assertThat(cure(
                        SandboxPolicy.builder().openFiles(8).build(),
                        sh("paste" + " /etc/passwd".repeat(9)).build()))
                .containsExactly("--open-files 1024");
        assertThat(cure(
                        SandboxPolicy.builder().processes(1).build(),
                        sh("true | true").build()))
                .singleElement()
                .asString()
                .startsWith("--processes ");
        assertThat(cure(
                        SandboxPolicy.builder().memory(16 << 20).build(),
                        sh(Run.isLandlock() ? HOLDS_MEMORY : "head -c 30000000 /dev/zero > /tmp/big")
                                .build()))
                .containsExactly("--memory 64M");

        SandboxPolicy brief =
                SandboxPolicy.builder().timeout(Duration.ofMillis(100)).build();
        assertThat(launcher.examine(brief, Command.of("sleep", "30")).suggestions())
                .map(Object::toString)
                .containsExactly("--timeout 400ms");
    }

    @Test
    public void secretsSocketsAndWholeFoldersAreWithheldAndNothingFoldsOverThem() throws Exception {
        write("user/.ssh/id_rsa", "planted", FILE);
        write("tool/bin/tool", "#!/bin/sh\n", PROGRAM);
        write("tool/.env", "TOKEN=planted", FILE);
        Files.createSymbolicLink(scratch.resolve("harmless"), scratch.resolve("user/.ssh/id_rsa"));
        Path socket = scratch.resolve("s");
        closing(ServerSocketChannel.open(StandardProtocolFamily.UNIX)).bind(UnixDomainSocketAddress.of(socket));

        Examination report = launcher.examine(
                DEFAULTS,
                sh("$0/tool/bin/tool; cat $0/user/.ssh/id_rsa $0/harmless; ls $0/s $0/user"
                                .replace("$0", scratch.toString()))
                        .build());

        assertThat(report.suggestions()).map(Object::toString).containsExactly(ro("tool/bin"));
        assertThat(major(report))
                .filteredOn(finding -> finding.withheld() && finding.warning().isPresent())
                .extracting(finding ->
                        scratch.relativize(Path.of(finding.subject())).toString())
                .containsExactlyInAnyOrder("user/.ssh/id_rsa", "harmless", "s", "user");
        assertThat(report.toString())
                .contains("--ro " + scratch + "/user/.ssh/id_rsa:" + scratch + "/harmless")
                .doesNotContain("planted");
    }

    @Test
    public void aFloodOfFailuresIsBoundedAndHidesNotTheLast() throws Exception {
        for (int i = 1; i <= 30; i++) {
            write("f" + i + "/f", "", FILE);
        }
        String script = "i=0; long=$(printf %0200d 0); long=$long/$long/$long/$long; while [ $((i+=1)) -lt 3000 ]; do"
                + " [ -e /none/$i/$long/$long/$long/$long ]; done; for i in $(seq 30); do [ -e " + scratch
                + "/f$i/f ]; done";

        Examination report = launcher.examine(DEFAULTS, sh(script).build());

        assertThat(major(report)).hasSize(20);
        assertThat(report.gaps()).hasSize(2).first().asString().contains("More calls failed");
        assertThat(report.gaps()).last().asString().startsWith("10 more findings");
    }

    @Test
    public void anAttendantDrivesTheCommandAndWhatStillRunsIsKilled() throws Exception {
        Path file = write("asked", "", FILE);

        Examination report = launcher.examine(
                DEFAULTS, sh("read name; cat $name; echo tried; sleep 60").build(), process -> {
                    process.getOutputStream().write((file + "\n").getBytes(UTF_8));
                    process.getOutputStream().flush();
                    assertThat(process.getInputStream().readNBytes(6))
                            .asString()
                            .isEqualTo("tried\n");
                });

        assertThat(report.result().orElseThrow().outcome().killed()).isTrue();
        assertThat(report.suggestions()).map(Object::toString).containsExactly(ro("asked"));
    }

    @Test
    public void underLandlockOnlyWhatItCanEnforceIsSuggested() throws Exception {
        write("work/kept/f", "", FILE);
        write("data/f", "", FILE);
        Path work = handOver(scratch.resolve("work"));
        SandboxPolicy policy = LANDLOCK.toBuilder()
                .readOnly(work)
                .readOnly(work.resolve("kept"))
                .build();
        String script = "cat $0/data/f; touch $0/work/new; unshare -U true".replace("$0", scratch.toString());

        Examination report = launcher.examine(policy, sh(script).build());

        assertThat(report.suggestions()).map(Object::toString).containsExactly(ro("data/f"));
        assertThat(major(report))
                .filteredOn(finding -> finding.remedy().isEmpty())
                .map(finding -> finding.detail().replaceFirst(".*; landlock isolation cannot enforce ", ""))
                .containsExactly(
                        "--rw " + work + ", which needs namespaces",
                        "--allow-syscalls namespaces, which needs namespaces");
    }

    @Test
    public void underLandlockTheIsolationIsNamedWhereItIsTheCause() throws Exception {
        int port = closing(new ServerSocket(0, 5, InetAddress.getByName("127.0.0.1")))
                .getLocalPort();
        String connect = ": </dev/tcp/127.0.0.1/" + port;

        Examination report = launcher.examine(LANDLOCK, Command.of("bash", "-c", connect + "; ipcmk -M 4096"));

        assertThat(major(report)).extracting(Finding::subject).containsExactly("shmget", "TCP/IP");
        assertThat(major(report)).allMatch(finding -> finding.detail().startsWith("landlock isolation "));
        assertThat(report.suggestions()).isEmpty();
        assertThat(major(launcher.examine(LANDLOCK, Command.of("bash", "-c", connect + "; true"))))
                .isEmpty();
        assertThat(major(launcher.examine(
                        LANDLOCK, sh("ls -l /usr/bin/env; false").build())))
                .isEmpty();
    }

    @Test
    public void underLandlockAFileThatIsBoundAloneGetsItsFolder() throws Exception {
        Path file = write("data/f", "a\n", FILE);
        onHost("chmod a+w data data/f");
        SandboxPolicy policy = LANDLOCK.toBuilder().writable(file).build();

        assertThat(cure(policy, Command.of("sed", "-i", "s/a/b/", file.toString())))
                .containsExactly("--rw " + file.getParent());
        assertThat(file).hasContent("b");
    }

    @Test
    public void aPolicyThatCannotBeSetUpIsRefusedAsAtAnyLaunch() {
        SandboxPolicy policy = readOnly("absent").build();

        assertThatThrownBy(() -> launcher.examine(policy, Command.of("true")))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("absent");
    }

    /** Examines a command that fails, checks that it works with the suggestions, and returns them. */
    private List<String> cure(SandboxPolicy policy, Command command) throws Exception {
        Examination report = launcher.examine(policy, command);
        assertThat(report.succeeded()).as("%s", report).isFalse();
        SandboxPolicy.Builder cured = policy.toBuilder();
        report.suggestions().forEach(suggestion -> suggestion.applyTo(cured));
        assertThat(launcher.run(cured.build(), command).outcome().succeeded())
                .as("%s", report)
                .isTrue();
        return report.suggestions().stream().map(Object::toString).toList();
    }

    private static List<Finding> major(Examination report) {
        return report.findings().stream().filter(finding -> !finding.minor()).toList();
    }

    private SandboxPolicy.Builder readOnly(String name) {
        return SandboxPolicy.builder().readOnly(scratch.resolve(name), scratch + "/" + name);
    }

    private static String rw(Path source, String target) {
        return "--rw " + source + (source.toString().equals(target) ? "" : ":" + target);
    }

    private String ro(String name) {
        return "--ro " + scratch + "/" + name;
    }
}
