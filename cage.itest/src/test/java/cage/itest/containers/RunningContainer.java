package cage.itest.containers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.lang.reflect.Method;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** A container under crun, whose PID 1 is a {@link Tenant}. */
final class RunningContainer implements AutoCloseable {
    private static final List<String> BACKENDS = List.of("helper", "jnr");
    private static final Path START = Path.of("src/test/container/start").toAbsolutePath();

    private final Path log;
    private final Process process;
    private final Writer requests;
    private final BufferedReader answers;

    RunningContainer(Path bundle, List<String> volumes) throws IOException {
        log = bundle.resolve("log");
        // The time limit ends a check that hangs, and with it the read that waits for its answer.
        ProcessBuilder builder = new ProcessBuilder(
                "timeout --verbose --signal=KILL 600 unshare --mount --pid --fork --kill-child --mount-proc"
                        .split(" "));
        builder.command().add(START.toString());
        builder.command().addAll(volumes);
        process = builder.directory(bundle.toFile()).redirectError(log.toFile()).start();
        requests = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    /** Runs one check, and returns the stack trace of its failure, or an empty text if it passed. */
    String failureOf(Class<? extends ContainerChecks> checks, String name, String backend) throws IOException {
        requests.write(String.join(" ", checks.getName(), name, backend) + "\n");
        requests.flush();
        String answer = answers.readLine();
        assertThat(answer)
                .as("the container's answer%n%s", Files.readString(log))
                .startsWith(Tenant.ANSWER);
        return URLDecoder.decode(answer.substring(Tenant.ANSWER.length()), UTF_8);
    }

    /** Returns a test for each backend and each named check, or with no name for each check of the class. */
    Stream<DynamicTest> tests(Class<? extends ContainerChecks> checks, String... names) {
        List<String> chosen = names.length > 0
                ? List.of(names)
                : Stream.of(checks.getMethods())
                        .filter(method -> method.getDeclaringClass() == checks)
                        .map(Method::getName)
                        .sorted()
                        .toList();
        assertThat(chosen).isNotEmpty();
        return BACKENDS.stream()
                .flatMap(backend -> chosen.stream()
                        .map(name -> dynamicTest(
                                backend + ": " + name,
                                () -> assertThat(failureOf(checks, name, backend))
                                        .as("%s: %s", backend, name)
                                        .isEmpty())));
    }

    /** Returns these tests as one stream for a test factory, which closes it and with it the container. */
    @SafeVarargs
    final Stream<DynamicTest> closedAfter(Stream<DynamicTest>... parts) {
        Stream<DynamicTest> all = Stream.empty();
        for (Stream<DynamicTest> part : parts) {
            all = Stream.concat(all, part);
        }
        return all.onClose(this::close);
    }

    @Override
    public void close() {
        try {
            requests.close();
        } catch (IOException e) {
            // The container has ended already, and the check that found it so has failed.
        }
        process.onExit().join();
    }
}
