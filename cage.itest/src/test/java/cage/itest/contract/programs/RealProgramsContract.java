package cage.itest.contract.programs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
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
    public void gitInitAndACommit() throws Exception {
        assumeProgram("git");

        inScratch("git init -q && git config --global user.name Test && git config --global user.email test@example.org"
                + " && echo text >file && git add file && git commit -qm First");

        assertThat(onHost("git log --format=%s && git status --short")).isEqualTo("First");
    }

    @Test
    public void tarPacksAndUnpacks() throws Exception {
        write("tree/sub/file", "text", "rwxr-x---");

        inScratch("ln -s sub/file tree/link && tar czf tree.tar.gz tree && mkdir out && tar xpzf tree.tar.gz -C out");

        assertThat(scratch.resolve("out/tree/link")).isSymbolicLink().hasContent("text");
        assertThat(onHost("stat -c %a out/tree/sub/file")).isEqualTo("750");
    }

    @Test
    public void aStaticBusyboxAsTheRoot() throws Exception {
        SandboxPolicy policy = withScratch().rootfs(busyboxRoot()).build();

        output(policy, "echo $$ $(id -u) | cat >/d/out");

        assertThat(scratch.resolve("out")).hasContent("2 1000");
    }

    private String inScratch(String script) throws Exception {
        return output(withScratch().build(), "cd /d && " + script);
    }
}
