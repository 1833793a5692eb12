package cage.shell.verbs;

import cage.api.Changes;
import cage.api.Command;
import cage.api.KillHandle;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxProcess;
import cage.api.Terminal;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A sandbox that ends when its test says so, or on a signal. */
final class FakeProcess extends SandboxProcess implements KillHandle {
    final CompletableFuture<Outcome> end = new CompletableFuture<>();
    final List<String> calls = new CopyOnWriteArrayList<>();
    Changes changes;

    @Override
    public String name() {
        return "fake";
    }

    @Override
    public Optional<Outcome> outcome() {
        return Optional.ofNullable(end.getNow(null));
    }

    @Override
    public Outcome await() throws InterruptedException {
        return await(Duration.ofSeconds(20)).orElseThrow();
    }

    @Override
    public Optional<Outcome> await(Duration timeout) throws InterruptedException {
        CountDownLatch ended = new CountDownLatch(1);
        end.thenRun(ended::countDown);
        ended.await(timeout.toMillis(), TimeUnit.MILLISECONDS);
        return outcome();
    }

    @Override
    public void terminate() {
        signal("terminate", 15);
    }

    @Override
    public void kill() {
        signal("kill", 9);
    }

    private void signal(String call, int number) {
        if (!end.isDone()) {
            calls.add(call);
            end.complete(Outcome.builder().signal(number).build());
        }
    }

    @Override
    public KillHandle killHandle() {
        return this;
    }

    @Override
    public void detach() {
        calls.add("detach");
    }

    @Override
    public void resize(Terminal size) {
        calls.add("resize " + size);
    }

    @Override
    public Optional<Changes> changes() {
        return Optional.ofNullable(changes);
    }

    @Override
    public void close() {
        kill();
    }

    @Override
    public SandboxProcess exec(Command command) {
        throw new UnsupportedOperationException();
    }

    @Override
    public RunResult run(Command command) {
        throw new UnsupportedOperationException();
    }

    @Override
    public OutputStream getOutputStream() {
        return OutputStream.nullOutputStream();
    }

    @Override
    public InputStream getInputStream() {
        return InputStream.nullInputStream();
    }

    @Override
    public InputStream getErrorStream() {
        return InputStream.nullInputStream();
    }
}
