package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Isolation;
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

    static SandboxInfo unresponsive(String name) {
        return SandboxInfo.builder(name, SandboxInfo.State.UNRESPONSIVE)
                .pid(4321)
                .build();
    }
}
