package cage.itest.contract.processbuilder;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;

/** What a {@link Process} does, as one table: a script, something to do with its process, and what comes of that. */
final class ProcessBehaviours {
    /** Returns what it saw. An exception counts as its class's name. */
    interface Use {
        Object of(Process process) throws Exception;
    }

    /** The two results differ only where the manual says so. */
    record Row(String name, ProcessBuilder builder, Use use, String inJdk, String inSandbox) {}

    private interface Act {
        void run() throws Exception;
    }

    /** Runs until its stdin ends. */
    private static final String WAITS = "exec cat";

    private static final String ENDS = "printf out; printf err >&2; exit 3";
    private static final String UP = "echo up; exec sleep 999";

    private final List<Row> rows = new ArrayList<>();

    private ProcessBehaviours() {}

    static List<Row> all() {
        ProcessBehaviours table = new ProcessBehaviours();
        table.waits();
        table.interrupts();
        table.exitFutures();
        table.signals();
        table.outputs();
        table.input();
        table.redirects();
        table.identity();
        table.differences();
        return table.rows;
    }

    private void waits() {
        same("exitValue before the end", WAITS, Process::exitValue, "IllegalThreadStateException");
        same("exitValue after it", ENDS, p -> List.of(p.waitFor(), p.exitValue(), p.waitFor()), "[3, 3, 3]");
        same("the highest exit code", "exit 255", Process::waitFor, "255");
        same("death by a signal", "kill -USR1 $$", Process::waitFor, "138");
        same("isAlive", WAITS, p -> List.of(p.isAlive(), released(p).isAlive()), "[true, false]");
        for (long timeout : new long[] {0, -1, Long.MIN_VALUE}) {
            same(
                    "waitFor " + timeout,
                    WAITS,
                    p -> List.of(p.waitFor(timeout, DAYS), released(p).waitFor(timeout, DAYS)),
                    "[false, true]");
        }
        same("waitFor that runs out", WAITS, p -> List.of(p.waitFor(1, MILLISECONDS), p.isAlive()), "[false, true]");
        same("waitFor without end", ENDS, p -> p.waitFor(Long.MAX_VALUE, DAYS), "true");
        same("waitFor without a unit", ENDS, p -> ended(p).waitFor(0, null), "NullPointerException");
        if (Runtime.version().feature() >= 24) {
            same(
                    "waitFor with a Duration",
                    WAITS,
                    p -> List.of(
                            waitFor(p, Duration.ofSeconds(Long.MIN_VALUE)),
                            waitFor(p, Duration.ofMillis(1)),
                            waitFor(released(p), Duration.ofSeconds(Long.MAX_VALUE))),
                    "[false, false, true]");
        }
    }

    private void interrupts() {
        same("an interrupted wait", WAITS, p -> interrupted(p::waitFor), "[InterruptedException, false]");
        same(
                "an interrupted timed wait",
                WAITS,
                p -> List.of(interrupted(() -> p.waitFor(1, DAYS)), p.isAlive()),
                "[[InterruptedException, false], true]");
        same("an interrupted wait of no time", WAITS, p -> interrupted(() -> p.waitFor(0, DAYS)), "[false, true]");
        same("an interrupted wait after the end", ENDS, p -> interrupted(ended(p)::waitFor), "[3, true]");
        same(
                "an interrupted timed wait after the end",
                ENDS,
                p -> List.of(p.waitFor(), interrupted(() -> p.waitFor(1, DAYS))),
                "[3, [true, true]]");
        same("an interrupted read and write", WAITS, p -> interrupted(() -> echo(p)), "[120, true]");
        same(
                "an interrupted destroy",
                UP,
                p -> List.of(interrupted(() -> attempt(up(p)::destroy)), p.waitFor()),
                "[[done, true], 143]");
        same(
                "an interrupted destroyForcibly",
                UP,
                p -> List.of(interrupted(() -> attempt(up(p)::destroyForcibly)), p.waitFor()),
                "[[done, true], 137]");
    }

    private void exitFutures() {
        same("onExit gives the process", ENDS, p -> List.of(p.onExit().get() == p, p.exitValue()), "[true, 3]");
        same("onExit before the end", WAITS, p -> p.onExit().isDone(), "false");
        same("onExit after the end", ENDS, p -> ended(p).onExit().get().exitValue(), "3");
        same(
                "a cancelled or completed onExit",
                WAITS,
                p -> List.of(
                        p.onExit().cancel(true),
                        p.onExit().complete(p),
                        p.isAlive(),
                        released(p).onExit().get().exitValue()),
                "[true, true, true, 0]");
        same(
                "a callback that waits",
                WAITS,
                p -> {
                    CompletableFuture<Object> inner =
                            p.onExit().thenApply(it -> it.onExit().join().exitValue());
                    p.getOutputStream().close();
                    return inner.get();
                },
                "0");
    }

    private void signals() {
        same("destroy", UP, p -> List.of(attempt(up(p)::destroy), p.waitFor()), "[done, 143]");
        same(
                "destroy that is trapped",
                "trap 'kill $!; exit 7' TERM; sleep 999 & echo up; wait",
                p -> List.of(attempt(up(p)::destroy), p.waitFor()),
                "[done, 7]");
        same("destroyForcibly", UP, p -> List.of(p.destroyForcibly() == p, p.waitFor()), "[true, 137]");
        same(
                "destroying after the end",
                ENDS,
                p -> List.of(attempt(ended(p)::destroy), p.destroyForcibly().waitFor()),
                "[done, 3]");
        same("supportsNormalTermination", WAITS, Process::supportsNormalTermination, "true");
    }

    private void outputs() {
        same(
                "the same streams each time",
                WAITS,
                p -> p.getInputStream() == p.getInputStream()
                        && p.getErrorStream() == p.getErrorStream()
                        && p.getOutputStream() == p.getOutputStream()
                        && p.inputReader() == p.inputReader()
                        && p.outputWriter() == p.outputWriter(),
                "true");
        same(
                "output after the end",
                ENDS,
                p -> List.of(text(ended(p).getInputStream()), text(p.getErrorStream())),
                "[out, err]");
        same("available without output", WAITS, p -> p.getInputStream().available(), "0");
        same(
                "available with output",
                "printf 12345; echo up >&2; cat",
                p -> List.of(p.errorReader().readLine(), p.getInputStream().available()),
                "[up, 5]");
        same(
                "available after the end",
                ENDS,
                p -> {
                    InputStream out = ended(p).getInputStream();
                    return List.of(out.available(), text(out), out.available(), out.read(), out.read());
                },
                "[3, out, 0, -1, -1]");
        same("a read of no bytes", WAITS, p -> p.getInputStream().read(new byte[1], 0, 0), "0");
        same(
                "a read past the array",
                WAITS,
                p -> p.getInputStream().read(new byte[1], 1, 1),
                "IndexOutOfBoundsException");
        same(
                "skip, mark and reset after the end",
                ENDS,
                p -> {
                    InputStream out = ended(p).getInputStream();
                    out.skipNBytes(1);
                    out.mark(9);
                    return List.of(text(out), attempt(out::reset), text(out));
                },
                "[ut, done, ut]");
        same(
                "transferTo",
                "head -c 300000 /dev/zero",
                p -> p.getInputStream().transferTo(new ByteArrayOutputStream()),
                "300000");
        for (String script : List.of(WAITS, ENDS)) {
            same(
                    "a closed output of " + script,
                    script,
                    p -> {
                        InputStream out = (script.equals(ENDS) ? ended(p) : p).getInputStream();
                        out.close();
                        return List.of(attempt(out::close), message(out::read), message(out::available));
                    },
                    "[done, Stream closed, Stream closed]");
        }
        same(
                "a closed output is SIGPIPE",
                "exec yes",
                p -> closed(p.getInputStream(), p).waitFor(),
                "141");
        same(
                "a reader with another charset",
                WAITS,
                p -> p.inputReader(UTF_8) == p.inputReader(ISO_8859_1),
                "IllegalStateException");
        same(
                "readers and the writer",
                "read x; echo $x; echo $x >&2",
                p -> {
                    p.outputWriter(UTF_8).append("é\n").flush();
                    return List.of(
                            p.inputReader(UTF_8).readLine(),
                            p.errorReader(UTF_8).readLine());
                },
                "[é, é]");
    }

    private void input() {
        same(
                "input is buffered until a flush",
                WAITS,
                p -> {
                    p.getOutputStream().write('x');
                    p.getOutputStream().close();
                    return List.of(text(p.getInputStream()), attempt(p.getOutputStream()::close));
                },
                "[x, done]");
        same("a write after close", WAITS, p -> attempt(() -> send(closed(p.getOutputStream(), p))), "IOException");
        same(
                "a write that nobody can read",
                "exec <&-; " + UP,
                p -> {
                    up(p);
                    return message(() -> p.getOutputStream().write(new byte[1 << 20]));
                },
                "Broken pipe");
        same("a write after the end", ENDS, p -> attempt(() -> send(ended(p))), "IOException");
        same("a flush and close after the end", ENDS, p -> finish(ended(p).getOutputStream()), "[done, done]");
        same(
                "a write that the end cuts short",
                "head -c 1 >/dev/null",
                p -> attempt(() -> p.getOutputStream().write(new byte[1 << 20])),
                "IOException");
        same(
                "a write past the array",
                WAITS,
                p -> attempt(() -> p.getOutputStream().write(new byte[1], 0, 1 << 20)),
                "IndexOutOfBoundsException");
    }

    private void redirects() {
        ProcessBuilder discarding = sh(WAITS).redirectOutput(Redirect.DISCARD).redirectError(Redirect.DISCARD);
        Use empty = p -> {
            List<Object> seen = new ArrayList<>();
            for (InputStream none : List.of(p.getInputStream(), p.getErrorStream())) {
                seen.add(List.of(none.read(), none.available(), attempt(none::close), attempt(none::read)));
            }
            return seen;
        };
        String twiceEmpty = "[[-1, 0, done, done], [-1, 0, done, done]]";
        same("redirected outputs", discarding, empty, twiceEmpty);
        same(
                "a joined stderr",
                sh(ENDS).redirectErrorStream(true),
                p -> List.of(text(p.getInputStream()), p.getErrorStream().read()),
                "[outerr, -1]");
        same(
                "a redirected input",
                sh(WAITS).redirectInput(Redirect.DISCARD.file()),
                p -> List.of(
                        message(() -> p.getOutputStream().write('x')),
                        attempt(() -> p.getOutputStream().write(new byte[0])),
                        finish(p.getOutputStream())),
                "[Stream closed, done, [done, done]]");
    }

    private void identity() {
        same(
                "toHandle",
                WAITS,
                p -> List.of(
                        p.toHandle().pid() == p.pid(),
                        p.toHandle().isAlive(),
                        ProcessHandle.of(p.pid()).orElseThrow().equals(p.toHandle()),
                        p.toHandle().getClass() == ProcessHandle.current().getClass()),
                "[true, true, true, true]");
        same("pid after the end", WAITS, p -> p.pid() == released(p).pid(), "true");
        same(
                "the handle's onExit",
                ENDS,
                p -> List.of(p.toHandle().onExit().get().isAlive(), p.waitFor()),
                "[false, 3]");
        same("the handle's destroy", UP, p -> List.of(up(p).toHandle().destroy(), p.waitFor()), "[true, 143]");
        same(
                "the handle's destroyForcibly",
                UP,
                p -> List.of(up(p).toHandle().destroyForcibly(), p.waitFor()),
                "[true, 137]");
        same(
                "info",
                WAITS,
                p -> List.of(
                        p.info().startInstant().isPresent(),
                        p.info().totalCpuDuration().isPresent()),
                "[true, true]");
        same("descendants after the end", ENDS, p -> ended(p).descendants().count(), "0");
        same(
                "toString",
                WAITS,
                p -> List.of(
                        p.toString().startsWith("Process[pid=" + p.pid() + ", exitValue=\"not exited\""),
                        released(p).toString().startsWith("Process[pid=" + p.pid() + ", exitValue=0")),
                "[true, true]");
    }

    private void differences() {
        differs(
                "output after destroy",
                "printf left; echo up >&2; exec sleep 999",
                p -> {
                    p.errorReader().readLine();
                    return text(p.destroyForcibly().getInputStream());
                },
                "IOException",
                "left");
        differs(
                "input after destroy",
                "trap '' TERM; echo up; exec cat",
                p -> List.of(attempt(up(p)::destroy), attempt(() -> send(p))),
                "[done, IOException]",
                "[done, done]");
        differs(
                "a process in the background after the end",
                "sleep 999 >/dev/null 2>&1 & echo up; read x",
                p -> {
                    List<ProcessHandle> all = up(p).descendants().toList();
                    released(p);
                    boolean survives = all.stream().anyMatch(ProcessHandle::isAlive);
                    all.forEach(ProcessHandle::destroyForcibly);
                    return survives;
                },
                "true",
                "false");
        differs("children", UP, p -> up(p).children().count(), "0", "1");
        differs(
                "the program in info",
                WAITS,
                p -> echo(p) > 0 && p.info().command().orElse("").endsWith("/cat"),
                "true",
                "false");
    }

    private void same(String name, String script, Use use, String result) {
        same(name, sh(script), use, result);
    }

    private void same(String name, ProcessBuilder builder, Use use, String result) {
        rows.add(new Row(name, builder, use, result, result));
    }

    private void differs(String name, String script, Use use, String inJdk, String inSandbox) {
        rows.add(new Row(name, sh(script), use, inJdk, inSandbox));
    }

    static String seen(Callable<?> look) {
        try {
            return String.valueOf(look.call());
        } catch (Exception e) {
            return (e instanceof IOException ? IOException.class : e.getClass()).getSimpleName();
        }
    }

    private static String attempt(Act act) {
        return seen(() -> {
            act.run();
            return "done";
        });
    }

    /** Programs tell these failures apart by their text. */
    private static String message(Act act) throws Exception {
        try {
            act.run();
            return "done";
        } catch (IOException e) {
            return e.getMessage();
        }
    }

    /** Returns what a thread sees that was interrupted before, and whether it still is. */
    private static Object interrupted(Callable<?> look) throws Exception {
        FutureTask<Object> task = new FutureTask<>(() -> {
            Thread.currentThread().interrupt();
            return List.of(seen(look), Thread.interrupted());
        });
        new Thread(task).start();
        return task.get(60, SECONDS);
    }

    private static ProcessBuilder sh(String script) {
        return new ProcessBuilder("sh", "-c", script);
    }

    private static Process up(Process process) throws IOException {
        process.inputReader().readLine();
        return process;
    }

    private static Process ended(Process process) throws Exception {
        process.waitFor();
        return process;
    }

    /** Ends a script that waits for its input to end. */
    private static Process released(Process process) throws Exception {
        return ended(closed(process.getOutputStream(), process));
    }

    private static Process closed(AutoCloseable stream, Process process) throws Exception {
        stream.close();
        return process;
    }

    private static void send(Process process) throws IOException {
        process.getOutputStream().write('x');
        process.getOutputStream().flush();
    }

    private static int echo(Process process) throws IOException {
        send(process);
        return process.getInputStream().read();
    }

    private static Object finish(OutputStream in) {
        return List.of(attempt(in::flush), attempt(in::close));
    }

    private static String text(InputStream out) throws IOException {
        return new String(out.readAllBytes(), UTF_8);
    }

    private static Object waitFor(Process process, Duration timeout) throws ReflectiveOperationException {
        return Process.class.getMethod("waitFor", Duration.class).invoke(process, timeout);
    }
}
