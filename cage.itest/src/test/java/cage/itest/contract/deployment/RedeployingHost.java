package cage.itest.contract.deployment;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Network;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.stream.Stream;

/** A child JVM that deploys an application with its own copy of cage, as a servlet container does. */
final class RedeployingHost {
    /** The application. It closes neither its launcher nor a handle that has ended. */
    public static final class Application implements Function<String, Callable<Object>> {
        private static SandboxProcess last;

        @Override
        public Callable<Object> apply(String task) {
            return () -> switch (task) {
                case "list" -> Cage.launcher().directory().list();
                case "run" ->
                    Cage.launcher()
                            .run(SandboxPolicy.defaults(), Command.of("printf", "ran"))
                            .stdoutText();
                case "filtered" ->
                    Cage.launcher()
                            .run(
                                    SandboxPolicy.builder()
                                            .network(Network.filtered().hostService("db.test:1=127.0.0.1:1"))
                                            .build(),
                                    Command.of("bash", "-c", "cat </dev/tcp/db.test/1; printf ran"))
                            .stdoutText();
                case "launch" -> launch();
                case "backend" -> Cage.launcher().backend();
                default -> abandon(task);
            };
        }

        /** Starts what is still running when the application stops, and does nothing else that would load a class. */
        private static String abandon(String how) throws Exception {
            SandboxLauncher launcher = Cage.launcher();
            SandboxPolicy tied = SandboxPolicy.builder().stopWithCaller(true).build();
            Command brief = Command.of("sleep", "2");
            switch (how) {
                case "keep" -> last = launcher.start(SandboxPolicy.defaults(), brief);
                case "drop" -> launcher.start(SandboxPolicy.defaults(), brief);
                case "drop-tied" -> launcher.start(tied, Command.of("cat"));
                case "drop-further" -> launcher.open(tied).exec(Command.of("cat"));
                case "drop-changes" -> {
                    Path folder = Files.createTempDirectory("cow");
                    launcher.start(tied.toBuilder().copyOnWrite(folder, "/d").build(), Command.of("cat"));
                }
                case "time-out" ->
                    last = launcher.start(
                            tied,
                            Command.builder("cat")
                                    .timeout(Duration.ofSeconds(2))
                                    .build());
                case "detach" -> {
                    for (int i = 0; i < 20; i++) {
                        launcher.start(SandboxPolicy.defaults(), brief).detach();
                    }
                }
                default -> throw new IllegalArgumentException(how);
            }
            return "abandoned";
        }

        private static String launch() throws Exception {
            last = Cage.launcher().start(SandboxPolicy.defaults(), Command.of("echo", "unread"));
            last.await();
            try (SandboxPool pool = Cage.launcher().prepare(SandboxPolicy.defaults(), 1)) {
                return pool.run(Command.of("printf", "ran")).stdoutText();
            }
        }
    }

    /** Tomcat's loads nothing once it is closed, not even from the JDK. This one notes what it would refuse. */
    private static final class Loader extends URLClassLoader {
        private volatile boolean closed;

        Loader(List<URL> urls) {
            super(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (closed) {
                LATE_LOADS.add(name);
            }
            return super.loadClass(name, resolve);
        }

        @Override
        public void close() {
            closed = true;
        }
    }

    private static final Set<String> LATE_LOADS = ConcurrentHashMap.newKeySet();

    private final List<WeakReference<Loader>> discarded = new ArrayList<>();
    private Loader deployed;

    private RedeployingHost() {}

    public static void main(String[] arguments) throws Exception {
        startReapers();
        RedeployingHost host = new RedeployingHost();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        System.out.println("ready");
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String verb = line.strip();
            System.out.println(
                    switch (verb) {
                        case "residue" -> host.residue();
                        case "late-loads" -> LATE_LOADS;
                        case "discard" -> host.discard();
                        case "diagnose-late" -> host.diagnoseLate();
                        default -> host.serve(verb);
                    });
        }
    }

    /** On JDK 17 a thread that waits for processes holds its creator's class loader, until it has idled for a minute. */
    private static void startReapers() throws Exception {
        List<Process> processes = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            processes.add(new ProcessBuilder("cat").start());
        }
        for (Process process : processes) {
            process.destroyForcibly().waitFor();
        }
    }

    @SuppressWarnings("unchecked")
    private Object serve(String task) throws Exception {
        if (deployed == null) {
            List<URL> urls = new ArrayList<>();
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
                urls.add(Path.of(entry).toUri().toURL());
            }
            deployed = new Loader(urls);
        }
        Object application =
                deployed.loadClass(Application.class.getName()).getConstructor().newInstance();
        FutureTask<Object> request = new FutureTask<>(((Function<String, Callable<Object>>) application).apply(task));
        Thread thread = new Thread(request);
        thread.setContextClassLoader(deployed);
        thread.start();
        return request.get();
    }

    /** As a health check does that is under way when its application stops. */
    private String diagnoseLate() throws Exception {
        Object backend = serve("backend");
        Method diagnose = deployed.loadClass("cage.api.SandboxBackend").getMethod("diagnose");
        discard();
        return diagnose.invoke(backend).getClass().getSimpleName();
    }

    private String discard() {
        deployed.close();
        discarded.add(new WeakReference<>(deployed));
        deployed = null;
        return "done";
    }

    private List<String> residue() throws IOException {
        System.gc();
        List<String> found = new ArrayList<>();
        Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("cage-"))
                .forEach(found::add);
        ProcessHandle.current().children().forEach(child -> found.add("a child"));
        discarded.stream().filter(loader -> !loader.refersTo(null)).forEach(loader -> found.add("a class loader"));
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors.toList()) {
                String target = targetOf(descriptor);
                if (target.contains("anon_inode") || target.contains("memfd")) {
                    found.add(target);
                }
            }
        }
        return found;
    }

    private static String targetOf(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString();
        } catch (IOException closedMeanwhile) {
            return "";
        }
    }
}
