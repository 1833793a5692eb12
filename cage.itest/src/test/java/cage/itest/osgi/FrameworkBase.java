package cage.itest.osgi;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.PlatformBase;
import cage.itest.model.HostProcess;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import java.io.IOException;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.inject.Inject;
import org.junit.After;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkEvent;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.service.cm.ConfigurationAdmin;
import org.slf4j.LoggerFactory;

/** A test that stops, configures and refreshes the backends. Afterwards both run, without a configuration. */
public abstract class FrameworkBase extends PlatformBase {
    protected static final List<String> BACKENDS = List.of("helper", "jnr");
    protected static final SandboxPolicy UNTIED = SandboxPolicy.defaults();
    protected static final SandboxPolicy TIED =
            SandboxPolicy.builder().stopWithCaller(true).build();

    @Inject
    protected ConfigurationAdmin configurations;

    @After
    public final void restoreTheBackends() throws Exception {
        configurations.getConfiguration("cage", "?").delete();
        for (String backend : BACKENDS) {
            backendBundle(backend).start();
        }
        eventually(() -> assertThat(context.getServiceReferences(SandboxLauncher.class, "(cage.backend=*)").stream()
                        .sorted()
                        .map(reference -> reference.getProperty("cage.backend")))
                .containsExactly("jnr", "helper"));
    }

    protected static String otherThan(String backend) {
        return backend.equals("helper") ? "jnr" : "helper";
    }

    protected static String echo(SandboxLauncher launcher, String text) throws Exception {
        return launcher.run(UNTIED, Command.of("echo", "-n", text)).stdoutText();
    }

    protected final Bundle bundle(String name) {
        return Stream.of(context.getBundles())
                .filter(bundle -> name.equals(bundle.getSymbolicName()))
                .findFirst()
                .orElseThrow();
    }

    protected final Bundle backendBundle(String backend) {
        return bundle("cage.backend." + backend);
    }

    /** The backend's lasting service of a type, or null. */
    protected final <S> S service(Class<S> type, String backend) throws InvalidSyntaxException {
        return context.getServiceReferences(type, "(cage.backend=" + backend + ")").stream()
                .min(Comparable::compareTo)
                .map(context::getService)
                .orElse(null);
    }

    protected final SandboxLauncher launcher(String backend) throws InvalidSyntaxException {
        return service(SandboxLauncher.class, backend);
    }

    protected final Object bestBackend() {
        return context.getServiceReference(SandboxLauncher.class).getProperty("cage.backend");
    }

    /** Stores the preference, which the backends hear of a little later. */
    protected final void prefer(String backend) throws IOException {
        configurations.getConfiguration("cage", "?").update(new Hashtable<>(Map.of("backend", backend)));
    }

    protected final void refresh(Bundle bundle) throws Exception {
        CompletableFuture<FrameworkEvent> done = new CompletableFuture<>();
        context.getBundle(Constants.SYSTEM_BUNDLE_ID)
                .adapt(FrameworkWiring.class)
                .refreshBundles(List.of(bundle), done::complete);
        assertThat(done.get().getType()).isEqualTo(FrameworkEvent.PACKAGES_REFRESHED);
    }

    protected final ConsumerBundle consumer(String policy, String option) throws IOException, BundleException {
        return closing(ConsumerBundle.start(context, policy, option));
    }

    protected final <S> ServiceRegistration<S> register(Class<S> type, S service) {
        ServiceRegistration<S> registration = context.registerService(type, service, null);
        closing(registration::unregister);
        return registration;
    }

    /** Starts a sandbox that waits for a signal. It is killed after the test, whatever becomes of its handle. */
    protected final SandboxProcess sleeper(SandboxLauncher launcher, SandboxPolicy policy) throws IOException {
        SandboxProcess process = closing(launcher.start(uniqueName(), policy, Command.of("sleep", "600")));
        HostProcess init = HostProcess.of(process);
        closing(() -> init.signal("KILL"));
        return process;
    }

    /** Collects all that cage logs from now on, at every level, with the stack traces. */
    protected final StringBuffer captureLog() {
        StringBuffer text = new StringBuffer();
        AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
                text.append(event.getLevel() + " " + event.getFormattedMessage() + "\n"
                        + ThrowableProxyUtil.asString(event.getThrowableProxy()));
            }
        };
        appender.start();
        Logger logger = (Logger) LoggerFactory.getLogger("cage");
        Level level = logger.getLevel();
        logger.addAppender(appender);
        logger.setAdditive(false);
        logger.setLevel(Level.TRACE);
        closing(() -> {
            logger.setLevel(level);
            logger.setAdditive(true);
            logger.detachAppender(appender);
        });
        return text;
    }
}
