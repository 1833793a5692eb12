package cage.shell.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.SandboxDirectory;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.Terminal;
import cage.shell.Services;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.verbs.Fakes.Answer;
import cage.shell.view.Views;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Calls commands as a face would, against a launcher that records what it is asked. */
abstract class VerbTestBase {
    @TempDir
    Path folder;

    final FakeProcess process = new FakeProcess();
    final Map<String, Object> services = new HashMap<>();
    final Map<String, Object> launcher = new HashMap<>();
    final Map<String, Object> directory = new HashMap<>();
    final Map<String, Object> caller = new HashMap<>();
    private final ByteArrayOutputStream errors = new ByteArrayOutputStream();

    /** Runs inside the launch. */
    Callable<?> launch = () -> process.end.complete(Outcome.builder().build());

    volatile Consumer<VerbCaller.Signal> signals;
    SandboxPolicy policy;
    Command command;

    @BeforeEach
    void fake() {
        Answer start = arguments -> {
            policy = (SandboxPolicy) arguments[arguments.length - 2];
            command = (Command) arguments[arguments.length - 1];
            launch.call();
            return process;
        };
        launcher.putAll(Map.of("start", start, "directory", Fakes.of(SandboxDirectory.class, directory)));
        launcher.putAll(Map.of("check", (Answer) arguments -> arguments[0], "ceilings", List.of()));
        services.put("launcher", Fakes.of(SandboxLauncher.class, launcher));
        Closeable nothing = () -> {};
        caller.putAll(Map.of("prefix", "cage ", "services", Fakes.of(Services.class, services), "directory", folder));
        caller.putAll(Map.of("inheritable", true, "isTerminal", false, "sharesProcessGroup", true, "relay", nothing));
        caller.putAll(Map.of("terminal", Terminal.of(100, 30), "err", new PrintStream(errors, true, UTF_8)));
        caller.putAll(Map.of("interruptOnSignal", nothing, "formatsValues", false));
        caller.put("listen", (Answer) arguments -> {
            @SuppressWarnings("unchecked")
            Consumer<VerbCaller.Signal> listener = (Consumer<VerbCaller.Signal>) arguments[0];
            signals = listener;
            return nothing;
        });
    }

    final VerbReply call(String verb, String... words) {
        return Verb.all().stream()
                .filter(candidate -> candidate.name().equals(verb))
                .findFirst()
                .orElseThrow()
                .call(Fakes.of(VerbCaller.class, caller), List.of(words));
    }

    final String shown(String verb, String... words) {
        Object value = call(verb, words).value();
        return Views.full(value).orElseGet(value::toString);
    }

    final String stderr() {
        return errors.toString(UTF_8);
    }

    final void endsWith(Outcome.Builder outcome) {
        launch = () -> process.end.complete(outcome.build());
    }
}
