package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Isolation;
import cage.api.NoSuchSandboxException;
import cage.api.Outcome;
import cage.api.SandboxInfo;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Fakes of the API's interfaces, each with only the methods that a test gives it. */
final class Fakes {
    interface Answer {
        Object to(Object[] arguments) throws Exception;
    }

    private Fakes() {}

    /** A method returns the value under its name, or what that value computes if it is an {@link Answer}. */
    static <T> T of(Class<T> type, Map<String, Object> methods) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (self, method, given) -> {
            assertThat(methods).as("methods of the fake " + type).containsKey(method.getName());
            Object value = methods.get(method.getName());
            return value instanceof Answer answer ? answer.to(given) : value;
        }));
    }

    static SandboxInfo running(String name, String... command) {
        return SandboxInfo.builder(name, SandboxInfo.State.RUNNING)
                .pid(4321)
                .started(Instant.now().minus(Duration.ofMinutes(125)))
                .processes(3)
                .cpuTime(Duration.ofMillis(1250))
                .memory(3 << 19)
                .backend("helper")
                .isolation(Isolation.landlock())
                .command(List.of(command))
                .policy(Map.of("timeout", List.of("30s")), true)
                .build();
    }

    static SandboxInfo labelled(String name, String... labels) {
        return running(name, "true").toBuilder()
                .policy(Map.of("label", List.of(labels)), true)
                .build();
    }

    /** Returns one that started four hours ago, and ended an hour later. */
    static SandboxInfo ended(String name, Outcome.Builder outcome) {
        return SandboxInfo.builder(name, SandboxInfo.State.ENDED)
                .started(Instant.now().minus(Duration.ofHours(4)))
                .ended(Instant.now().minus(Duration.ofHours(3)))
                .outcome(outcome.build())
                .command(List.of("make"))
                .policy(Map.of("timeout", List.of("1h")), true)
                .build();
    }

    /** Returns what {@code inspect} answers when these are the live sandboxes. */
    static Answer among(List<SandboxInfo> live) {
        return arguments -> live.stream()
                .filter(sandbox -> sandbox.name().equals(arguments[0]))
                .findFirst()
                .orElseThrow(() -> new NoSuchSandboxException((String) arguments[0]));
    }

    static SandboxInfo unresponsive(String name) {
        return SandboxInfo.builder(name, SandboxInfo.State.UNRESPONSIVE)
                .pid(4321)
                .build();
    }
}
