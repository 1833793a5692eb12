package cage.itest.contract.processmodel;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A child JVM in which each call that blocks is on a virtual thread, and is released by another. */
final class VirtualThreadCaller {
    private static final int SANDBOXES = 4;
    private static final int LARGE = 3 << 20;

    private final ExecutorService threads = (ExecutorService)
            Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);

    private VirtualThreadCaller() throws ReflectiveOperationException {}

    public static void main(String[] arguments) throws Exception {
        VirtualThreadCaller caller = new VirtualThreadCaller();
        List<Future<?>> results = new ArrayList<>();
        List<Callable<?>> releases = new ArrayList<>();
        for (int i = 0; i < SANDBOXES; i++) {
            if (arguments[0].equals("crowd")) {
                releases.add(() -> Cage.launcher()
                        .run(SandboxPolicy.defaults(), Command.of("printf", "ran"))
                        .stdoutText());
                releases.add(VirtualThreadCaller::runInPool);
                continue;
            }
            SandboxProcess cat = caller.threads
                    .submit(() -> Cage.launcher()
                            .start(SandboxPolicy.builder().stopWithCaller(true).build(), Command.of("cat")))
                    .get();
            switch (arguments[0]) {
                case "read" -> {
                    results.add(caller.blocked(() -> cat.inputReader().readLine()));
                    releases.add(() -> feed(cat, "line".getBytes(StandardCharsets.UTF_8)));
                }
                case "write" -> {
                    results.add(caller.blocked(() -> feed(cat, new byte[LARGE])));
                    releases.add(() -> cat.getInputStream().transferTo(OutputStream.nullOutputStream()));
                }
                case "wait" -> {
                    results.add(caller.blocked(cat::waitFor));
                    releases.add(() -> feed(cat, new byte[0]));
                }
                case "fail" -> {
                    results.add(caller.blocked(() -> feed(cat, new byte[LARGE])));
                    releases.add(() -> cat.destroyForcibly().waitFor());
                }
                case "exec" -> {
                    signal("-STOP", cat);
                    Command count =
                            Command.builder("wc", "-c").stdin(new byte[LARGE]).build();
                    results.add(caller.blocked(() -> cat.run(count).stdoutText().strip()));
                    releases.add(() -> signal("-CONT", cat));
                }
                default -> throw new IllegalArgumentException(arguments[0]);
            }
        }
        for (Callable<?> release : releases) {
            results.add(caller.threads.submit(release));
        }
        List<Object> distinct = new ArrayList<>();
        for (Future<?> result : results) {
            try {
                distinct.add(result.get());
            } catch (ExecutionException e) {
                distinct.add(e.getCause() instanceof IOException ? "IOException" : e);
            }
        }
        System.out.println(distinct.stream().distinct().toList());
    }

    /** Returns once the call's thread is parked, which it never is while it holds its carrier in a system call. */
    private Future<?> blocked(Callable<?> call) throws Exception {
        CompletableFuture<Thread> thread = new CompletableFuture<>();
        Future<?> result = threads.submit(() -> {
            thread.complete(Thread.currentThread());
            return call.call();
        });
        while (thread.get().getState() == Thread.State.RUNNABLE) {
            Thread.sleep(1);
        }
        return result;
    }

    private static String runInPool() throws Exception {
        try (SandboxPool pool = Cage.launcher().prepare(SandboxPolicy.defaults(), 2)) {
            return pool.run(Command.of("printf", "ran")).stdoutText();
        }
    }

    private static String feed(SandboxProcess process, byte[] bytes) throws IOException {
        try (OutputStream stdin = process.getOutputStream()) {
            stdin.write(bytes);
        }
        return "fed";
    }

    private static int signal(String signal, SandboxProcess process) throws Exception {
        return new ProcessBuilder("sh", "-c", "kill " + signal + " " + process.pid())
                .start()
                .waitFor();
    }
}
