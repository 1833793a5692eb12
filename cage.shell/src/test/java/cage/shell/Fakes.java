package cage.shell;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxInfo;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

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
        Map<String, Object> info = unanswered(name);
        info.put("state", SandboxInfo.State.RUNNING);
        info.put("started", Optional.of(Instant.now().minus(Duration.ofMinutes(125))));
        info.put("processes", OptionalInt.of(3));
        info.put("cpuTime", Optional.of(Duration.ofMillis(1250)));
        info.put("memory", OptionalLong.of(3 << 19));
        info.put("backend", Optional.of("helper"));
        info.put("command", List.of(command));
        info.put("policy", Map.of("timeout", List.of("30s")));
        return of(SandboxInfo.class, info);
    }

    static SandboxInfo unresponsive(String name) {
        return of(SandboxInfo.class, unanswered(name));
    }

    private static Map<String, Object> unanswered(String name) {
        Map<String, Object> info = new HashMap<>(Map.of("name", name, "state", SandboxInfo.State.UNRESPONSIVE));
        info.putAll(Map.of("pid", OptionalLong.of(4321), "processes", OptionalInt.empty(), "policy", Map.of()));
        List.of("commandPid", "memory", "callerPid").forEach(key -> info.put(key, OptionalLong.empty()));
        List.of("started", "cpuTime", "backend", "callerBundle").forEach(key -> info.put(key, Optional.empty()));
        List.of("command", "layers", "missingLayers").forEach(key -> info.put(key, List.of()));
        return info;
    }
}
