package cage.itest.containers;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** A file for {@code docker run --security-opt seccomp=FILE}. */
record SeccompProfile(JsonObject json) {
    /**
     * What a rule can depend on.
     *
     * @param architecture as Go names it
     * @param capabilities the bounding set, which a container has whoever its user is
     */
    record Circumstances(String architecture, String kernel, Collection<String> capabilities) {
        static Circumstances here(Collection<String> capabilities) {
            String architecture = System.getProperty("os.arch").replace("aarch64", "arm64");
            return new Circumstances(architecture, System.getProperty("os.version"), capabilities);
        }

        private boolean hasKernel(String least) {
            return Arrays.compare(version(kernel), version(least)) >= 0;
        }

        private static int[] version(String text) {
            return Stream.of(text.split("\\D+"))
                    .limit(2)
                    .mapToInt(Integer::parseInt)
                    .toArray();
        }
    }

    static SeccompProfile read(Path file) throws IOException {
        return new SeccompProfile(JsonParser.parseString(Files.readString(file)).getAsJsonObject());
    }

    /** Returns what Docker hands to the runtime: the rules that apply, without their conditions. */
    JsonObject forRuntime(Circumstances circumstances) {
        JsonObject result = json.deepCopy();
        result.remove("archMap");
        String own = circumstances.architecture().equals("amd64") ? "SCMP_ARCH_X86_64" : "SCMP_ARCH_AARCH64";
        for (JsonObject entry : objects(json, "archMap")) {
            if (entry.get("architecture").getAsString().equals(own)) {
                JsonArray architectures = new JsonArray();
                architectures.add(own);
                strings(entry, "subArchitectures").forEach(architectures::add);
                result.add("architectures", architectures);
            }
        }
        JsonArray rules = new JsonArray();
        for (JsonObject rule : objects(json.deepCopy(), "syscalls")) {
            if (isIncluded(rule, circumstances) && !isExcluded(rule, circumstances)) {
                List.of("includes", "excludes", "comment").forEach(rule::remove);
                if (objects(rule, "args").isEmpty()) {
                    rule.remove("args");
                }
                rules.add(rule);
            }
        }
        result.add("syscalls", rules);
        return result;
    }

    /** Returns this with one call taken out of one of its rules. */
    SeccompProfile without(JsonObject rule, String call) {
        JsonObject copy = json.deepCopy();
        JsonArray rules = copy.getAsJsonArray("syscalls");
        int index = rules.asList().indexOf(rule);
        JsonArray names = rules.get(index).getAsJsonObject().getAsJsonArray("names");
        names.asList().removeIf(name -> name.getAsString().equals(call));
        if (names.isEmpty()) {
            rules.remove(index);
        }
        return new SeccompProfile(copy);
    }

    /** Every condition must hold. */
    private static boolean isIncluded(JsonObject rule, Circumstances here) {
        JsonObject when = rule.getAsJsonObject("includes");
        return when == null
                || ((strings(when, "arches").isEmpty()
                                || strings(when, "arches").contains(here.architecture()))
                        && here.capabilities().containsAll(strings(when, "caps"))
                        && (!when.has("minKernel")
                                || here.hasKernel(when.get("minKernel").getAsString())));
    }

    /** One condition is enough. */
    private static boolean isExcluded(JsonObject rule, Circumstances here) {
        JsonObject when = rule.getAsJsonObject("excludes");
        return when != null
                && (strings(when, "arches").contains(here.architecture())
                        || strings(when, "caps").stream().anyMatch(here.capabilities()::contains)
                        || (when.has("minKernel")
                                && here.hasKernel(when.get("minKernel").getAsString())));
    }

    static List<String> strings(JsonObject object, String key) {
        return elements(object, key).map(JsonElement::getAsString).toList();
    }

    static List<JsonObject> objects(JsonObject object, String key) {
        return elements(object, key).map(JsonElement::getAsJsonObject).toList();
    }

    private static Stream<JsonElement> elements(JsonObject object, String key) {
        return object.get(key) instanceof JsonArray array ? array.asList().stream() : Stream.empty();
    }
}
