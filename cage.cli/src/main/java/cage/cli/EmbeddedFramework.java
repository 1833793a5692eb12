package cage.cli;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.launch.Framework;
import org.osgi.framework.launch.FrameworkFactory;

/** Felix with the distribution's jars as bundles, and a store of its own that goes when it does. */
final class EmbeddedFramework implements Closeable {
    /** The framework, the logging that it exports to the bundles, what cage's bundles embed, and a part of a bundle. */
    private static final Pattern NOT_INSTALLED =
            Pattern.compile("(org\\.apache\\.felix\\.framework|logback|slf4j|jnr|jffi|asm|tomlj)-.*|.*-asn1\\.jar");
    /** Its activator would open a console of its own. */
    private static final String NEVER_STARTED = "org.apache.felix.gogo.jline";

    private static final String SLF4J = "org.slf4j;org.slf4j.event;org.slf4j.helpers;org.slf4j.spi;version=2.0";
    private static final long STOP_MILLIS = 15_000;

    private final Path lib;
    private final Path store;
    private final Framework framework;

    EmbeddedFramework() throws IOException {
        lib = Distribution.lib()
                .orElseThrow(
                        () -> new IllegalStateException("the shell needs the distribution: start it with bin/cage"));
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        store = Files.createTempDirectory(Files.isWritable(temporary) ? temporary : Path.of("/dev/shm"), "cage-shell-");
        framework = ServiceLoader.load(FrameworkFactory.class)
                .findFirst()
                .orElseThrow()
                .newFramework(Map.of(
                        Constants.FRAMEWORK_STORAGE,
                        store.toString(),
                        Constants.FRAMEWORK_SYSTEMPACKAGES_EXTRA,
                        SLF4J,
                        "gosh.home",
                        lib.resolve("cli/shell").toString()));
        Runtime.getRuntime().addShutdownHook(new Thread(this::close, "cage-shell-exit"));
    }

    /** Starts everything, and returns the console: it runs a script, or without one a prompt, and gives a status. */
    @SuppressWarnings("unchecked") // Only the JDK's types are the same inside and outside the framework.
    ToIntFunction<Optional<String>> start() throws IOException {
        try {
            framework.start();
            BundleContext context = framework.getBundleContext();
            List<Bundle> bundles = new ArrayList<>();
            for (Path jar : jars()) {
                bundles.add(context.installBundle("reference:" + jar.toUri()));
            }
            for (Bundle bundle : bundles) {
                if (!NEVER_STARTED.equals(bundle.getSymbolicName()) && !isFragment(bundle)) {
                    bundle.start();
                }
            }
            ServiceReference<?> console = context.getServiceReference(ToIntFunction.class);
            if (console == null) {
                throw new IOException("the console did not start; the jars in " + lib + " may be incomplete");
            }
            return (ToIntFunction<Optional<String>>) context.getService(console);
        } catch (BundleException e) {
            throw new IOException("the framework did not start: " + e.getMessage(), e);
        }
    }

    /** Lists the bundles in the order of their start. They stop in reverse, so the commands end before the backends. */
    private List<Path> jars() throws IOException {
        List<Path> jars = new ArrayList<>();
        for (Path folder : List.of(lib.resolve("cli/shell"), lib, lib.resolve("cli"))) {
            try (Stream<Path> files = Files.list(folder)) {
                files.filter(EmbeddedFramework::isBundle).sorted().forEach(jars::add);
            }
        }
        return jars;
    }

    private static boolean isFragment(Bundle bundle) {
        return bundle.getHeaders("").get(Constants.FRAGMENT_HOST) != null;
    }

    private static boolean isBundle(Path file) {
        String name = String.valueOf(file.getFileName());
        return name.endsWith(".jar") && !NOT_INSTALLED.matcher(name).matches();
    }

    @Override
    public synchronized void close() {
        if (Files.notExists(store)) {
            return;
        }
        try {
            framework.stop();
            framework.waitForStop(STOP_MILLIS);
            try (Stream<Path> files = Files.walk(store)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        } catch (BundleException | IOException e) {
            throw new IllegalStateException("the framework in " + store + " did not stop cleanly: " + e, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
