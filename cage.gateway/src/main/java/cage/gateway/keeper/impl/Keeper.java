package cage.gateway.keeper.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.SandboxException;
import cage.api.Text;
import cage.core.host.NativeFiles;
import cage.core.spi.Threads;
import cage.gateway.route.impl.Route;
import cage.gateway.spi.Vault;
import io.netty.channel.unix.Socket;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A keeper, as its caller sees it. {@link Principal} is the other end.
 *
 * <pre>
 * on its stdin                     on its stdout
 * the settings and the orders
 *                                  "@prepared ADDRESS", of its {@link Passage}
 * the estate
 *                                  "@serving"
 * how to end, or the pipe's end
 * </pre>
 *
 * In place of either answer, "@failed REASON" can come. Any other line is the JVM's.
 */
public final class Keeper {
    static final String PREPARED = "@prepared ";
    static final String SERVING = "@serving";
    static final String FAILED = "@failed ";
    static final int END_GENTLY = 1;
    static final int END_NOW = 2;
    static final Duration GLANCE = Duration.ofMillis(1);

    private static final Logger LOG = LoggerFactory.getLogger(Keeper.class);
    private static final Duration TIME_TO_ANSWER = Duration.ofSeconds(60);
    private static final Duration TIME_TO_END = Duration.ofSeconds(12);
    private static final int MOST_COMPLAINTS = 3;

    private static final List<String> OPTIONS = List.of(
            "-XX:+IgnoreUnrecognizedVMOptions",
            // Small while it idles, with room for all that a sandbox may have open.
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Xms4m",
            "-Xmx384m",
            "-XX:NewSize=1m",
            "-XX:-ShrinkHeapInSteps",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:ArchiveRelocationMode=0", // Moved, the JDK's archive of classes would be 10 MB that nobody shares.
            "-XX:+ExitOnOutOfMemoryError",
            // Its memory holds the secrets, and gets into no file.
            "-XX:-UsePerfData",
            "-XX:+DisableAttachMechanism",
            "-XX:+SuppressFatalErrorMessage",
            "-XX:-CreateCoredumpOnCrash",
            "-Xlog:disable",
            "--enable-native-access=ALL-UNNAMED",
            "-Dsun.misc.unsafe.memory.access=allow",
            "-Dslf4j.provider=org.slf4j.helpers.NOP_FallbackServiceProvider",
            "-Dslf4j.internal.verbosity=WARN");

    private final Process process;
    private final DataOutputStream stdin;
    private String passage = "";

    private Keeper(Process process) {
        this.process = process;
        stdin = new DataOutputStream(process.getOutputStream());
    }

    /** Starts one, and returns once all that it lacks is an estate. If this throws, no process remains. */
    public static Keeper prepare(Class<?> main, Orders orders) throws SandboxException {
        Keeper keeper = null;
        try (NativeFiles files = new NativeFiles();
                KeeperCode code = new KeeperCode()) {
            if (Route.isChosenByCode()) {
                throw new IOException("it would bypass the ProxySelector that this application has installed; name the"
                        + " proxy in system properties such as https.proxyHost instead");
            }
            Vault vault = orders.vault();
            code.addWithLibraries(vault == null ? List.of(main) : List.of(main, vault.getClass()));
            List<String> command = new ArrayList<>(List.of(files.init().toString(), java()));
            command.addAll(OPTIONS);
            command.addAll(Surroundings.options());
            command.addAll(code.options());
            command.addAll(List.of(main.getName(), orders.sandbox()));
            ProcessBuilder builder =
                    new ProcessBuilder(command).directory(new File("/")).redirectErrorStream(true);
            Surroundings.narrow(builder.environment());
            orders.secrets().forEach(secret -> builder.environment().remove(secret.variable()));
            builder.environment().put("MALLOC_ARENA_MAX", "1");
            keeper = new Keeper(NativeFiles.start(builder, "the gateway's JVM"));
            keeper.instruct(orders);
            return keeper;
        } catch (IOException e) {
            if (keeper != null) {
                keeper.destroy();
            }
            throw explain(e);
        }
    }

    /** Returns once it serves. If this throws, the process has gone, and the sockets are as they were. */
    public void inherit(Estate estate) throws SandboxException {
        try (InputStream stdout = process.getInputStream()) {
            Texts.write(stdin, estate.names());
            Texts.write(stdin, estate.sockets().keySet());
            stdin.flush();
            if (!estate.sockets().isEmpty()) {
                try (Passage way = Passage.dial(passage, process.pid())) {
                    for (Socket socket : estate.sockets().values()) {
                        way.send(socket);
                    }
                }
            }
            await(SERVING);
        } catch (IOException e) {
            destroy();
            throw explain(e);
        }
    }

    /** Leaves it to end with its sandbox. */
    public void letGo() {
        try {
            stdin.close();
        } catch (IOException e) {
            LOG.debug("The keeper {} has gone", process.pid(), e);
        }
    }

    /** Has it end, and completes once it has. */
    public CompletableFuture<Void> end(boolean gently) {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        try {
            stdin.write(gently ? END_GENTLY : END_NOW);
        } catch (IOException e) {
            LOG.debug("The keeper {} has gone", process.pid(), e);
        }
        letGo();
        Runnable attend = () -> {
            exitsWithin(TIME_TO_END);
            destroy();
            ended.complete(null);
        };
        try {
            Threads.start(Threads.daemon("gateway-keeper", attend));
        } catch (SandboxException e) {
            process.destroyForcibly();
            ended.complete(null);
        }
        return ended;
    }

    /** Kills it, and waits for that. */
    public void destroy() {
        process.destroyForcibly();
        exitsWithin(Threads.PATIENCE);
    }

    private void instruct(Orders orders) throws IOException {
        try {
            Surroundings.write(stdin);
            stdin.writeLong(ProcessHandle.current().pid());
            orders.write(stdin);
            stdin.flush();
        } catch (IOException e) {
            LOG.debug("The keeper {} has gone, and its output says why", process.pid(), e);
        }
        passage = await(PREPARED);
    }

    /** Returns the rest of the line that starts so. */
    private String await(String answer) throws IOException {
        long deadline = System.nanoTime() + TIME_TO_ANSWER.toNanos();
        List<String> complaints = new ArrayList<>();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        InputStream stdout = process.getInputStream();
        for (boolean exited = false; System.nanoTime() - deadline < 0; exited = exitsWithin(GLANCE)) {
            while (stdout.available() > 0) {
                int next = stdout.read();
                if (next != '\n') {
                    bytes.write(next);
                    continue;
                }
                String line = bytes.toString(UTF_8);
                bytes.reset();
                if (line.startsWith(answer)) {
                    return line.substring(answer.length());
                } else if (line.startsWith(FAILED)) {
                    throw new SandboxException(line.substring(FAILED.length()));
                } else if (complaints.size() < MOST_COMPLAINTS) {
                    complaints.add(line.strip());
                }
            }
            if (exited) {
                throw new IOException("it exited with " + process.exitValue() + " " + complaints);
            }
        }
        throw new IOException("it did not answer within " + TIME_TO_ANSWER.toSeconds() + " seconds");
    }

    private boolean exitsWithin(Duration time) {
        return Threads.uninterruptibly(time, nanos -> process.waitFor(nanos, TimeUnit.NANOSECONDS));
    }

    private static String java() throws IOException {
        Path java = Path.of(System.getProperty("java.home", ""), "bin", "java").toAbsolutePath();
        if (!Files.isExecutable(java)) {
            throw new IOException(java + " is missing; run on a Java that has it");
        }
        return java.toString();
    }

    private static SandboxException explain(IOException e) {
        return e instanceof SandboxException known
                ? known
                : new SandboxException(Text.printable("cannot start a JVM for the gateway: " + e.getMessage()), e);
    }
}
