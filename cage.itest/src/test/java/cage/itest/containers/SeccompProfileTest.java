package cage.itest.containers;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.containers.SeccompProfile.Circumstances;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A translation that let too much through would make every test in a container too easy. */
class SeccompProfileTest {
    private static final SeccompProfile PROFILE =
            new SeccompProfile(JsonParser.parseString("""
            {"archMap": [{"architecture": "SCMP_ARCH_X86_64", "subArchitectures": ["SCMP_ARCH_X86"]},
                         {"architecture": "SCMP_ARCH_AARCH64", "subArchitectures": null}],
             "syscalls": [{"names": ["always"], "includes": {}, "excludes": {}},
                          {"names": ["both"], "includes": {"caps": ["A", "B"]}},
                          {"names": ["neither"], "excludes": {"caps": ["A", "B"]}},
                          {"names": ["arm"], "includes": {"arches": ["arm", "arm64"]}},
                          {"names": ["other"], "excludes": {"arches": ["arm", "arm64"]}},
                          {"names": ["new"], "includes": {"minKernel": "5.8"}},
                          {"names": ["old"], "excludes": {"minKernel": "5.8"}}]}
            """).getAsJsonObject());

    @ParameterizedTest
    @CsvSource({
        "amd64, 5.15.0-1-amd64, C,   always neither other new, SCMP_ARCH_X86_64 SCMP_ARCH_X86",
        "amd64, 5.8,            A,   always other new,         SCMP_ARCH_X86_64 SCMP_ARCH_X86",
        "arm64, 4.19.3,         A B, always both arm old,      SCMP_ARCH_AARCH64"
    })
    void aRuleAppliesByArchitectureKernelAndCapabilities(
            String architecture, String kernel, String capabilities, String calls, String architectures) {
        JsonObject translated =
                PROFILE.forRuntime(new Circumstances(architecture, kernel, List.of(capabilities.split(" "))));

        assertThat(SeccompProfile.objects(translated, "syscalls"))
                .flatMap(rule -> SeccompProfile.strings(rule, "names"))
                .containsExactly(calls.split(" "));
        assertThat(SeccompProfile.strings(translated, "architectures")).containsExactly(architectures.split(" "));
    }
}
