package cage.itest.contract.programs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.TimeLimit;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** Programs of the host run with no option but a writable folder. */
public class RealProgramsContract extends ModelBase {
    @Test
    public void aShellPipeline() throws Exception {
        assertThat(inScratch("seq 20 | grep 1 | sort -rn | head -n 2 | tr '\\n' ' '; awk 'BEGIN{print 7}'"))
                .isEqualTo("19 18 7");
        assertThat(output(DEFAULTS, Command.builder("bash", "-c", "paste <(seq 2) <(seq 3 4)")))
                .isEqualTo("1\t3\n2\t4");
    }

    @Test
    public void gccAndItsOutput() throws Exception {
        write("main.c", "#include <stdio.h>\nint main(void) { puts(\"compiled\"); }\n", "rw-r--r--");

        assertThat(inScratch("cc main.c && ./a.out && cp a.out /tmp && /tmp/a.out"))
                .isEqualTo("compiled\ncompiled");
        assertThat(onHost("./a.out")).isEqualTo("compiled");
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no loopback")
    public void javacAndJavaWithALoopbackServer() throws Exception {
        assumeTrue("javac is not installed in /usr/bin", Files.isExecutable(Path.of("/usr/bin/javac")));
        write("Main.java", """
                public class Main {
                    public static void main(String[] arguments) throws Exception {
                        java.net.InetAddress self = java.net.InetAddress.getLocalHost();
                        try (java.net.ServerSocket server = new java.net.ServerSocket(0, 1, self);
                                java.net.Socket client = new java.net.Socket(self, server.getLocalPort())) {
                            client.getOutputStream().write(7);
                            System.out.println(self.isLoopbackAddress() + " " + server.accept().getInputStream().read());
                            System.out.println(System.getProperty("user.home"));
                        }
                    }
                }
                """, "rw-r--r--");

        assertThat(inScratch("javac -J-XX:TieredStopAtLevel=1 Main.java && java Main"))
                .isEqualTo("true 7\n/home/sandbox");
    }

    @Test
    @TimeLimit(seconds = 120)
    public void aJvmHasAHomeTemporaryFilesChildrenAndAHostName() throws Exception {
        assumeTrue("javac is not installed in /usr/bin", Files.isExecutable(Path.of("/usr/bin/javac")));
        write("Main.java", """
                import java.nio.file.*;
                public class Main {
                    public static void main(String[] arguments) throws Exception {
                        Path folder = Files.createTempDirectory("job");
                        Path file = Files.writeString(Files.createTempFile(folder, "a", ""), "temporary");
                        file = Files.move(file, folder.resolve("moved"), StandardCopyOption.ATOMIC_MOVE);
                        System.out.println(Files.readString(file.toRealPath()));
                        System.out.println(Files.isSameFile(file, file.toFile().getCanonicalFile().toPath()));
                        Process cat = new ProcessBuilder("cat", "moved").directory(folder.toFile()).start();
                        System.out.println(new String(cat.getInputStream().readAllBytes()) + " " + cat.waitFor());
                        Process sleep = new ProcessBuilder("sleep", "300").start();
                        System.out.println(ProcessHandle.current().children().toList().contains(sleep.toHandle()));
                        System.out.println(sleep.destroyForcibly().waitFor());
                        Files.writeString(Path.of(System.getProperty("user.home"), "note"), "at home");
                        java.net.InetAddress self = java.net.InetAddress.getLocalHost();
                        System.out.println(System.getProperty("user.name") + " " + self.getHostName() + " " + self.isLoopbackAddress());
                    }
                }
                """, "rw-r--r--");

        assertThat(inScratch("javac -J-XX:TieredStopAtLevel=1 Main.java 2>&1 && java Main 2>&1 && cat ~/note")
                        .lines())
                .containsExactly("temporary", "true", "temporary 0", "true", "137", "sandbox sandbox true", "at home");
    }

    /** No plugin is at hand offline. Maven still reads the modules, resolves a parent and writes its local repository. */
    @Test
    @TimeLimit(seconds = 120)
    public void mavenResolvesAProjectOffline() throws Exception {
        assumeTrue("Maven is not installed in /usr/bin", Files.isExecutable(Path.of("/usr/bin/mvn")));
        String pom =
                "<project><modelVersion>4.0.0</modelVersion>%s<artifactId>%s</artifactId><packaging>pom</packaging>%s</project>";
        String version = "<groupId>a</groupId><version>1</version>";
        String parent = "<parent>" + version + "<artifactId>%s</artifactId>%s</parent>";
        String repository = "<repositories><repository><id>files</id><url>file:" + scratch
                + "/repository</url></repository></repositories>";
        write("repository/a/base/1/base-1.pom", pom.formatted(version, "base", ""), "rw-r--r--");
        write(
                "pom.xml",
                pom.formatted(
                        parent.formatted("base", "<relativePath/>"),
                        "job",
                        repository + "<modules><module>part</module></modules>"),
                "rw-r--r--");
        write("part/pom.xml", pom.formatted(parent.formatted("job", ""), "part", ""), "rw-r--r--");

        assertThat(inScratch(
                        "MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn --offline -Daether.offline.protocols=file --batch-mode validate 2>&1"
                                + " && ls ~/.m2/repository/a/base/1"))
                .contains("Building part 1", "BUILD SUCCESS", "\nbase-1.pom");
    }

    @Test
    public void nodeWithChildProcessesAndWorkers() throws Exception {
        assumeProgram("node");
        write("main.js", """
                const { execSync, fork, spawn } = require("child_process");
                const { once } = require("events");
                const fs = require("fs"), net = require("net"), os = require("os");
                const { Worker } = require("worker_threads");
                (async () => {
                    console.log(execSync("cat", { input: "child" }).toString());
                    const folder = fs.realpathSync(fs.mkdtempSync(os.tmpdir() + "/job"));
                    fs.writeFileSync(folder + "/forked.js", "process.send('forked')");
                    console.log((await once(fork(folder + "/forked.js"), "message"))[0]);
                    const worker = new Worker("require('worker_threads').parentPort.postMessage('worker')", { eval: true });
                    console.log((await once(worker, "message"))[0]);
                    const sleep = spawn("sleep", ["300"]);
                    sleep.kill();
                    console.log((await once(sleep, "exit"))[1]);
                    const server = net.createServer(client => client.end("served")).listen("/tmp/socket");
                    console.log((await once(net.connect("/tmp/socket"), "data")).toString(), os.userInfo().username);
                    server.close();
                })();
                """, "rw-r--r--");

        assertThat(inScratch("node main.js 2>&1").lines())
                .containsExactly("child", "forked", "worker", "SIGTERM", "served sandbox");
    }

    @Test
    public void pythonWithMultiprocessingAndThreads() throws Exception {
        assumeProgram("python3");
        write("main.py", """
                import multiprocessing, threading
                print(multiprocessing.Pool(2).map(abs, [-4]))
                threading.Thread(target=print, args=["thread"]).start()
                """, "rw-r--r--");

        assertThat(inScratch("python3 main.py")).isEqualTo("[4]\nthread");
    }

    @Test
    @TimeLimit(seconds = 120)
    public void pythonsProcessesShareQueuesLocksManagersAndMemory() throws Exception {
        assumeProgram("python3");
        write("main.py", """
                import multiprocessing, sys
                from multiprocessing import shared_memory

                def work(queue, lock, managed, name):
                    memory = shared_memory.SharedMemory(name)
                    with lock:
                        memory.buf[0] = 7
                        managed["key"] = "managed"
                    memory.close()
                    queue.put("queued")

                if __name__ == "__main__":
                    context = multiprocessing.get_context(sys.argv[1])
                    memory = shared_memory.SharedMemory(create=True, size=16)
                    with context.Manager() as manager, context.Pool(1) as pool:
                        queue, lock, managed = context.Queue(), context.Lock(), manager.dict()
                        child = context.Process(target=work, args=(queue, lock, managed, memory.name))
                        child.start()
                        child.join()
                        print(queue.get(timeout=10), managed["key"], memory.buf[0], pool.map(abs, [-4]))
                    memory.close()
                    memory.unlink()
                """, "rw-r--r--");

        for (String start : List.of("fork", "spawn", "forkserver")) {
            assertThat(inScratch("python3 main.py " + start + " 2>&1"))
                    .as(start)
                    .isEqualTo("queued managed 7 [4]");
        }
    }

    @Test
    @TimeLimit(seconds = 180)
    public void libreOfficeConvertsADocument() throws Exception {
        assumeProgram("soffice");
        assumeProgram("pdftotext");
        write("a.rtf", "{\\rtf1 One line.\\par}", "rw-r--r--");

        inScratch("soffice --headless --convert-to pdf a.rtf");

        assertThat(onHost("pdftotext a.pdf -")).isEqualTo("One line.");
    }

    @Test
    public void gitInitAndACommit() throws Exception {
        assumeProgram("git");

        inScratch("git init -q && git config --global user.name Test && git config --global user.email test@example.org"
                + " && echo text >file && git add file && git commit -qm First");

        assertThat(onHost("export GIT_DIR=.git; git log --format=%s && git status --short"))
                .isEqualTo("First");
    }

    @Test
    public void tarPacksAndUnpacks() throws Exception {
        write("tree/sub/file", "text", "rwxr-x---");

        inScratch("ln -s sub/file tree/link && tar czf tree.tar.gz tree && mkdir out && tar xpzf tree.tar.gz -C out");

        assertThat(scratch.resolve("out/tree/link")).isSymbolicLink().hasContent("text");
        assertThat(onHost("stat -c %a out/tree/sub/file")).isEqualTo("750");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a given root")
    public void aStaticBusyboxAsTheRoot() throws Exception {
        SandboxPolicy policy = withScratch().rootfs(busyboxRoot()).build();

        output(policy, "echo $$ $(id -u) | cat >/d/out");

        assertThat(scratch.resolve("out")).hasContent("2 1000");
    }

    private String inScratch(String script) throws Exception {
        return output(sharingScratch().build(), script);
    }
}
