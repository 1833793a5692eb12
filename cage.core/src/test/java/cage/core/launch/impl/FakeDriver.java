package cage.core.launch.impl;

import cage.core.spi.Channel;
import cage.core.spi.Driver;
import cage.core.spi.Errno;
import cage.core.spi.HeldPipe;
import cage.core.spi.Peer;
import cage.core.spi.ProcessId;
import cage.core.spi.StreamSource;
import cage.core.spi.SystemCallException;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A driver that starts no process. Each of its channels leads to a {@link FakeInit}. */
final class FakeDriver implements Driver {
    record Signal(ProcessId process, int number) {}

    final List<FakeInit> spawned = new CopyOnWriteArrayList<>();
    final List<FakeInit> entered = new CopyOnWriteArrayList<>();
    final List<Signal> signals = new CopyOnWriteArrayList<>();

    /** What becomes of a signal through a pidfd. By default the newest init dies of it. */
    volatile Delivery delivery = () -> spawned.get(spawned.size() - 1).dies();

    /** One that throws leaves no channel. */
    interface Script {
        void prepare(FakeInit init) throws IOException;
    }

    interface Delivery {
        void deliver() throws IOException;
    }

    private final ExecutorService thread = new ThreadPoolExecutor(
            1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), new ThreadPoolExecutor.DiscardPolicy());
    private final Queue<Script> scripts = new ConcurrentLinkedQueue<>();

    /** Has the next channels' inits behave otherwise, each by this script. */
    void script(int channels, Script script) {
        scripts.addAll(Collections.nCopies(channels, script));
    }

    /** Returns once all that has been played so far is delivered. */
    void settle() throws Exception {
        thread.submit(() -> {}).get();
    }

    @Override
    public Channel spawn(List<StreamSource> streams) throws IOException {
        return connect(spawned);
    }

    @Override
    public Channel enter(ProcessId init, List<StreamSource> streams) throws IOException {
        return connect(entered);
    }

    private Channel connect(List<FakeInit> all) throws IOException {
        FakeInit init = new FakeInit(thread);
        Script script = scripts.poll();
        if (script != null) {
            script.prepare(init);
        }
        all.add(init);
        return init;
    }

    @Override
    public void signal(ProcessId process, int signal) throws IOException {
        signals.add(new Signal(process, signal));
        delivery.deliver();
    }

    @Override
    public boolean awaitExit(ProcessId process, Duration timeout) {
        return true;
    }

    @Override
    public Peer dial(String address) throws IOException {
        throw new SystemCallException("connect", Errno.ECONNREFUSED);
    }

    @Override
    public HeldPipe openPipe() {
        throw new UnsupportedOperationException("a fake driver has no pipes");
    }

    @Override
    public boolean hasChildren() {
        return false;
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}
