package cage.shell.gogo;

import cage.shell.Services;
import cage.shell.verbs.Verb;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.Converter;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceRegistration;

/** The commands and the converter as services, with the threads and the calls that are under way for them. */
final class GogoRegistration {
    private static final long PATIENCE_SECONDS = 10;

    private final List<ServiceRegistration<?>> registrations = new ArrayList<>();
    private final CallingThreads calls = new CallingThreads();

    /** Gogo's pipes break when a thread that wrote to one ends, so these threads linger as Gogo's own do. */
    private final ExecutorService pumps = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "cage-shell-relay");
        thread.setDaemon(true);
        return thread;
    });

    @SuppressWarnings("JdkObsolete") // The framework takes a Dictionary.
    GogoRegistration(BundleContext context, Services services) {
        registrations.add(context.registerService(Converter.class, new DtoConverter(), null));
        for (Verb verb : Verb.all()) {
            registrations.add(context.registerService(
                    Object.class,
                    new GogoCommand(verb, services, pumps, calls),
                    new Hashtable<>(Map.of(
                            CommandProcessor.COMMAND_SCOPE,
                            GogoCommand.SCOPE,
                            CommandProcessor.COMMAND_FUNCTION,
                            new String[] {verb.name()}))));
        }
    }

    /** Refuses new calls, stops the foreground commands gracefully, and waits for them and for the threads. */
    void withdraw() throws InterruptedException {
        registrations.forEach(ServiceRegistration::unregister);
        try {
            calls.stopAll(Duration.ofSeconds(PATIENCE_SECONDS));
        } finally {
            pumps.shutdown();
        }
        pumps.awaitTermination(1, TimeUnit.SECONDS);
    }
}
