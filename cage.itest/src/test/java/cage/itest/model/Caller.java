package cage.itest.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A JVM that launches sandboxes on request, for tests of its death, signals, terminal and surroundings. */
public final class Caller implements AutoCloseable {
    private final Process process;
    private final List<HostProcess> supervisors = new ArrayList<>();

    /** Starts {@link CallerMain} as the last arguments of {@code wrapper}. */
    Caller(List<String> wrapper, List<String> java) throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(java);
        process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    /** The outermost process: the JVM, unless a wrapper forked. */
    public Process process() {
        return process;
    }

    public HostProcess jvm() {
        return HostProcess.of(process).named("java").get(0);
    }

    /** Runs a script and returns the outcome and the output, its lines joined by {@code |}; or the exception. */
    public String run(String options, String script) throws IOException {
        return ask("run", options, "sh", "-c", script);
    }

    /** Starts a script and returns its supervisor, which is killed after the test. The JVM must see the host's pids. */
    public HostProcess start(String options, String script) throws IOException {
        String answer = ask("start", options, "sh", "-c", script);
        assertThat(answer).as("a pid").containsOnlyDigits();
        HostProcess supervisor = HostProcess.of(Long.parseLong(answer));
        supervisors.add(supervisor);
        return supervisor;
    }

    public String ask(String verb) throws IOException {
        return ask(verb, "");
    }

    public String ask(String verb, String options, String... command) throws IOException {
        send(verb, options, command);
        return readLine();
    }

    public void send(String verb, String options, String... command) throws IOException {
        type(verb + "\t" + options + "\t" + String.join("\t", command) + "\n");
    }

    public void type(String text) throws IOException {
        process.getOutputStream().write(text.getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    public String readLine() throws IOException {
        return process.inputReader(UTF_8).readLine();
    }

    /** Lets {@code main} return, and waits for the exit code. */
    public int exit() throws IOException, InterruptedException {
        process.getOutputStream().close();
        return process.waitFor();
    }

    @Override
    public void close() throws IOException {
        for (HostProcess supervisor : supervisors) {
            if (supervisor.isAlive()) {
                ProcessHandle.of(supervisor.pid()).ifPresent(ProcessHandle::destroyForcibly);
            }
        }
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }
}
