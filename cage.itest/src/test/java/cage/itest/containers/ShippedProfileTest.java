package cage.itest.containers;

import static cage.itest.containers.SeccompProfile.objects;
import static cage.itest.containers.SeccompProfile.strings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import cage.itest.containers.SeccompProfile.Circumstances;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** {@code share/seccomp/cage-namespaces.json} allows nothing but what Docker does and what cage cannot do without. */
class ShippedProfileTest {
    private static final String ALLOW = "SCMP_ACT_ALLOW";

    private static TestImage image;
    private static SeccompProfile shipped;

    /** A check that passes with the whole profile, and how it fails without a call. */
    private record Loss(Class<? extends ContainerChecks> checks, String check, String sign) {}

    private static final Loss LAUNCH = new Loss(NamespaceChecks.class, "everyKindOfSandboxStarts", "EPERM");
    private static final Loss SEEK =
            new Loss(NamespaceChecks.class, "aFileThatIsTooLargeToCopyCanSeekAsStdin", "Illegal seek");
    private static final Loss EXEC = new Loss(ServiceChecks.class, "execGetsIn", "this needs pidfd_getfd");
    private static final Loss COUNT =
            new Loss(ServiceChecks.class, "memoryThatAChildOfVforkBorrowsCountsOnce", "memory");

    @BeforeAll
    static void buildImage(@TempDir Path folder) throws Exception {
        image = new TestImage(folder);
        shipped = TestImage.shippedProfile();
    }

    /** containerd reads a profile as the runtime's own format, and would take a rule without its conditions. */
    @Test
    void itHasNothingThatOnlyDockerUnderstands() {
        assertThat(shipped.json().keySet()).containsOnly("defaultAction", "architectures", "syscalls");
        assertThat(objects(shipped.json(), "syscalls"))
                .flatMap(JsonObject::keySet)
                .containsOnly("comment", "names", "action", "errnoRet", "args");
    }

    @Test
    void dockerAllowsAllButTheAdditions() throws IOException {
        JsonObject dockers = image.dockersProfile().forRuntime(new Circumstances("amd64", "5.15", List.of()));

        assertThat(shipped.json().get("defaultAction").getAsString()).isEqualTo("SCMP_ACT_ERRNO");
        for (JsonObject rule : objects(shipped.json(), "syscalls")) {
            if (!rule.get("action").getAsString().equals("SCMP_ACT_ERRNO")) {
                assertThat(strings(rule, "names"))
                        .allSatisfy(call -> assertThat(allows(dockers, call, conditions(rule)))
                                .as("Docker allows %s", call)
                                .isNotEqualTo(isAddition(rule)));
            }
        }
    }

    @Test
    void withEveryAdditionNothingIsLost() throws IOException {
        try (RunningContainer container = start(shipped)) {
            for (Loss loss : List.of(LAUNCH, SEEK, EXEC, COUNT)) {
                assertThat(container.failureOf(loss.checks(), loss.check(), "helper"))
                        .isEmpty();
            }
        }
    }

    @TestFactory
    Stream<DynamicTest> eachAdditionIsNeeded() {
        List<DynamicTest> tests = new ArrayList<>();
        for (JsonObject rule : objects(shipped.json(), "syscalls")) {
            for (String call : isAddition(rule) ? strings(rule, "names") : List.<String>of()) {
                String purpose = rule.get("comment").getAsString();
                Loss loss =
                        switch (call) {
                            case "pidfd_getfd" -> EXEC;
                            case "kcmp" -> COUNT;
                            default -> purpose.contains("stdin") ? SEEK : LAUNCH;
                        };
                tests.add(dynamicTest(call + " (" + purpose + ")", () -> {
                    try (RunningContainer container = start(shipped.without(rule, call))) {
                        assertThat(container.failureOf(loss.checks(), loss.check(), "helper"))
                                .containsPattern("Caused by: .*" + loss.sign());
                    }
                }));
            }
        }
        assertThat(tests).isNotEmpty();
        return tests.stream();
    }

    private static RunningContainer start(SeccompProfile profile) throws IOException {
        return image.start(
                new DockerRun(profile).systemPathsUnconfined().ordinaryUser().readOnly());
    }

    private static boolean isAddition(JsonObject rule) {
        return rule.get("comment").getAsString().startsWith("cage: ");
    }

    private static boolean allows(JsonObject profile, String call, List<String> conditions) {
        return objects(profile, "syscalls").stream()
                .filter(rule -> rule.get("action").getAsString().equals(ALLOW))
                .filter(rule -> strings(rule, "names").contains(call))
                .anyMatch(rule -> conditions.containsAll(conditions(rule)));
    }

    private static List<String> conditions(JsonObject rule) {
        return objects(rule, "args").stream()
                .map(arg -> "%s %s %s %s"
                        .formatted(
                                arg.get("index"),
                                arg.get("op"),
                                arg.get("value"),
                                arg.has("valueTwo") ? arg.get("valueTwo") : "0"))
                .toList();
    }
}
