package cage.itest.harness;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.junit.Assume.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Deque;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.junit.Rule;
import org.junit.function.ThrowingRunnable;
import org.junit.rules.ExternalResource;
import org.junit.rules.RuleChain;
import org.junit.rules.TestRule;
import org.junit.rules.Timeout;
import org.junit.runner.Description;
import org.junit.runner.RunWith;
import org.junit.runners.model.Statement;

/** What every test in a framework has: a time limit, a scratch folder, clean-up, waits and assumptions. */
@RunWith(ExamRunner.class)
public abstract class ContainerBase {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

    /** An empty folder of this test's own, which every user can enter and its command can write. It lasts for the run. */
    protected Path scratch;

    /**
     * The clean-up has a time limit of its own, so that it also follows a test that ran out of time. The wait for a turn
     * counts towards neither.
     */
    @Rule(order = Integer.MIN_VALUE)
    public final TestRule rules = RuleChain.outerRule(Envelope::around)
            .around(Turns::around)
            .around((test, description) -> limited(test, description, 2))
            .around(new Fixture())
            .around((test, description) -> limited(test, description, 1));

    /** Closes a resource after the test, however that ends. The last one given is closed first. */
    protected final <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Starts a plain process, which is killed after the test together with its descendants. */
    protected final Process spawn(ProcessBuilder builder) throws IOException {
        Process process = builder.start();
        closing(() -> {
            // The search reads all of /proc, and most of these have ended.
            if (process.isAlive()) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
            }
            process.destroyForcibly().waitFor();
        });
        return process;
    }

    /** A sandbox name that no other test or run on this host uses. */
    protected static String uniqueName() {
        return "test-" + UUID.randomUUID().toString().substring(0, 13);
    }

    /** Repeats an assertion until it holds, for up to 10 seconds. */
    protected static void eventually(ThrowingRunnable assertion) throws InterruptedException {
        eventually(PATIENCE, assertion);
    }

    /** Repeats an assertion until it throws nothing. At the deadline it fails with what was thrown last. */
    protected static void eventually(Duration patience, ThrowingRunnable assertion) throws InterruptedException {
        long deadline = System.nanoTime() + Run.scaled(patience).toNanos();
        for (long pause = 1; ; pause = Math.min(2 * pause, 50)) {
            try {
                assertion.run();
                return;
            } catch (InterruptedException e) {
                throw e;
            } catch (Throwable notYet) {
                if (System.nanoTime() - deadline >= 0) {
                    throw new AssertionError("still after " + Run.scaled(patience) + ": " + notYet, notYet);
                }
            }
            Thread.sleep(pause);
        }
    }

    /** Finds a program on {@code PATH}, or skips the test. */
    protected static Path assumeProgram(String name) {
        var found = Stream.of(System.getenv("PATH").split(":"))
                .map(folder -> Path.of(folder).resolve(name))
                .filter(Files::isExecutable)
                .findFirst();
        assumeTrue(name + " is not installed", found.isPresent());
        return found.orElseThrow();
    }

    protected static void assumeRoot() {
        assumeTrue("needs a root caller", Run.isRoot());
    }

    protected static void assumeOrdinaryUser() {
        assumeTrue("needs a caller that is not root", !Run.isRoot());
    }

    /** For a test whose command signals every process, or forks or allocates without end, should cage fail. */
    protected static void assumeContainedPids() {
        assumeTrue("this host gives the run no PID namespace", !Run.isLandlock() || Run.hasOwnPids());
    }

    /**
     * Makes a file, or a folder with all that it now holds, the command's own. Only a root caller under Landlock
     * isolation has to: no mount maps its files to the host user.
     */
    protected static Path handOver(Path top) throws IOException {
        if (Run.isRoot() && Run.isLandlock()) {
            try (Stream<Path> tree = Files.walk(top)) {
                for (Path path : tree.toList()) {
                    Files.setAttribute(path, "unix:uid", Run.HOST_USER, NOFOLLOW_LINKS);
                    Files.setAttribute(path, "unix:gid", Run.HOST_USER, NOFOLLOW_LINKS);
                }
            }
        }
        return top;
    }

    private static Statement limited(Statement test, Description description, int factor) {
        TimeLimit limit = description.getAnnotation(TimeLimit.class);
        Duration time = Duration.ofSeconds(limit == null ? TimeLimit.DEFAULT_SECONDS : limit.seconds());
        return Timeout.seconds(factor * Run.scaled(time).toSeconds()).apply(test, description);
    }

    private final class Fixture extends ExternalResource {
        @Override
        protected void before() throws IOException {
            scratch = Files.createTempDirectory(Run.own("scratch"), "");
            Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwxr-xr-x"));
            handOver(scratch);
        }

        @Override
        protected void after() {
            AssertionError failure = new AssertionError("the clean-up failed");
            while (!resources.isEmpty()) {
                try {
                    resources.pop().close();
                } catch (Exception e) {
                    failure.addSuppressed(e);
                }
            }
            if (failure.getSuppressed().length > 0) {
                throw failure;
            }
        }
    }
}
