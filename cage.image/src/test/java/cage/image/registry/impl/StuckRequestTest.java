package cage.image.registry.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Wherever a call waits, a timeout, an interrupt or a close ends it, and nothing stays behind. */
class StuckRequestTest extends ClientFixture {
    private final CountDownLatch stuck = new CountDownLatch(1);
    private ScriptedServer server;

    private RemoteRepository stuckIn(String where) throws Exception {
        ScriptedServer.Script script = call -> {
            switch (where) {
                case "body", "tls", "drip" -> call.head(200, BLOB.length());
                case "pause" -> call.reply(429, "", "Retry-After: 200");
                case "helper" -> call.reply(401, "", "WWW-Authenticate: Basic");
                default -> call.write("HTTP/1.1 200");
            }
            if (!where.equals("helper")) {
                stuck.countDown();
            }
            if (where.contains("drip")) {
                call.drip(" ");
            }
        };
        server = where.equals("tls") ? tlsServer(script) : server(script);
        if (where.equals("tls")) {
            trust(server.authority());
        }
        helper("slow", "sleep 600 & echo $! $$ >" + root + "/new; mv " + root + "/new " + root + "/pids; wait");
        json("home/.docker/config.json", "{'credsStore':'slow'}");
        return open(server);
    }

    private FutureTask<Throwable> stuckCall(
            RemoteRepository repository, AtomicReference<Thread> thread, AtomicBoolean flag) throws Exception {
        FutureTask<Throwable> call = new FutureTask<>(() -> {
            Throwable thrown = catchThrowable(() -> download(repository));
            flag.set(Thread.interrupted());
            return thrown;
        });
        thread.set(new Thread(call));
        thread.get().start();
        await(() -> stuck.getCount() == 0 || Files.exists(root.resolve("pids")));
        return call;
    }

    private void assertInterruptEnds(RemoteRepository repository) throws Exception {
        AtomicReference<Thread> thread = new AtomicReference<>();
        AtomicBoolean flag = new AtomicBoolean();
        FutureTask<Throwable> call = stuckCall(repository, thread, flag);
        thread.get().interrupt();
        assertThat(call.get()).isExactlyInstanceOf(InterruptedIOException.class);
        assertThat(flag).isTrue();
    }

    private void awaitNothingLeft() throws Exception {
        await(() -> server.open.isEmpty());
        await(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(t -> t.getName().matches("cage-registry.*|HttpClient.*")));
        if (Files.exists(root.resolve("pids"))) {
            for (String pid : Files.readString(root.resolve("pids")).strip().split(" ")) {
                // A zombie has no command.
                await(() -> ProcessHandle.of(Long.parseLong(pid))
                        .flatMap(p -> p.info().command())
                        .isEmpty());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"head", "body", "tls", "drip", "pause", "helper"})
    void anInterruptEndsIt(String where) throws Exception {
        RemoteRepository repository = stuckIn(where);
        assertInterruptEnds(repository);
        repository.close();
        awaitNothingLeft();
    }

    @Test
    void anInterruptEndsALookup() throws Exception {
        Semaphore resolver = new Semaphore(0);
        closedLater(resolver::release);
        names = name -> {
            stuck.countDown();
            resolver.acquireUninterruptibly();
            throw new UnknownHostException(name);
        };
        assertInterruptEnds(open("registry.test/a"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"head", "body", "tls", "drip", "pause", "helper"})
    void closeEndsIt(String where) throws Exception {
        RemoteRepository repository = stuckIn(where);
        FutureTask<Throwable> call = stuckCall(repository, new AtomicReference<>(), new AtomicBoolean());
        repository.close();
        assertThat(call.get()).isInstanceOf(IOException.class).hasMessageContaining("was closed");
        assertThat(failure(() -> manifest(repository))).contains("was closed");
        awaitNothingLeft();
    }

    @ParameterizedTest
    @ValueSource(strings = {"head", "body", "dripping head"})
    void aTimeoutEndsIt(String where) throws Exception {
        timeouts = HASTY;
        RemoteRepository repository = stuckIn(where);
        assertThat(failure(() -> manifest(repository))).contains("stalled for 100 ms");
        await(() -> server.open.isEmpty());
    }

    @Test
    void aBlobThatDripsIsGivenUp() throws Exception {
        timeouts = HASTY;
        RemoteRepository repository = stuckIn("drip");
        assertThat(failure(() -> download(repository))).contains("stalled for 100 ms", "5 attempts");
    }

    @Test
    void closeEndsAnIdleConnectionAndTheClientsThread() throws Exception {
        server = server(call -> call.reply(200, MANIFEST));
        RemoteRepository repository = open(server);
        manifest(repository);
        assertThat(server.open).isNotEmpty();
        assertThat(Thread.getAllStackTraces().keySet())
                .anyMatch(t -> t.getName().equals("cage-registry-selector") && t.isDaemon());
        repository.close();
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(t -> t.getName().equals("cage-registry-selector"));
        awaitNothingLeft();
    }

    @Test
    void aSilentHandshakeIsGivenUp() throws Exception {
        timeouts = HASTY;
        ServerSocket silent = closedLater(new ServerSocket(0, 10, InetAddress.getByName("127.0.0.1")));
        assertThat(failure(() -> manifest(open(INSIDE + ":" + silent.getLocalPort() + "/a"))))
                .contains("stalled for 100 ms");
        try (Socket first = silent.accept()) {
            assertThat(first.getInputStream().readAllBytes())
                    .as("a greeting, and then the end")
                    .isNotEmpty();
        }
    }
}
