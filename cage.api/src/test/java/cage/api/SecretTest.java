package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretTest {
    private static final String VALUE = "hunter2";
    private static final Network NETWORK = Network.filtered().secret("TOKEN@api.test", VALUE);

    @Test
    void itGivesItsParts() {
        assertThat(NETWORK.secret("KEY@Other.test:8443:X-Key").secrets())
                .map(secret -> List.of(
                        secret.variable(),
                        secret.host(),
                        secret.port(),
                        secret.header(),
                        secret.value().orElse("the caller's")))
                .containsExactly(
                        List.of("TOKEN", "api.test", 443, "Authorization", VALUE),
                        List.of("KEY", "other.test", 8443, "X-Key", "the caller's"));
    }

    @Test
    void itsValueIsComparedButInNoTextAndNoHash() {
        SandboxPolicy policy = SandboxPolicy.builder().network(NETWORK).build();
        Network other = Network.filtered().secret("TOKEN@api.test", "other");

        assertThat(List.of(NETWORK.secrets(), NETWORK, policy, PolicyOption.describe(policy)))
                .allSatisfy(shown ->
                        assertThat(shown.toString()).contains("TOKEN@api.test").doesNotContain(VALUE));
        assertThat(NETWORK).isNotEqualTo(other).hasSameHashCodeAs(other);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            hunter2                              | expected VARIABLE@HOST
            TOKEN=hunter2                        | not its value
            TOKEN=hunter2@api.test               | not its value
            TOKEN@api.test=hunter2               | not its value
            sk-hunter2@api.test                  | not its value
            TOKEN@hunter2@api.test               | not its value
            TOKEN@api.test hunter2               | not its value
            TOKEN@api.test:Authorization:hunter2 | not its value
            TOKEN@api.test:Bearer hunter2        | not its value
            TOKEN@https://me:hunter2@api.test/   | expected VARIABLE@HOST
            TOKEN@                               | expected VARIABLE@HOST
            TOKEN@*.api.test                     | goes to one host
            TOKEN@192.0.2.1                      | is an address
            TOKEN@api.test:0                     | from 1 to 65535
            TOKEN@api.test:HOST                  | cannot carry a secret
            TOKEN@api.test:Content-Length        | cannot carry a secret
            """)
    void aMalformedRuleIsRefusedWithoutWhatMayBeTheValue(String rule, String reason) {
        assertRefused(() -> Network.filtered().secret(rule), reason);
        assertRefused(() -> Network.filtered().secret(rule, VALUE), reason);
    }

    @Test
    void aVariableHasOneValueForAllItsHosts() {
        assertThat(NETWORK.secret("TOKEN@other.test", VALUE).secrets()).hasSize(2);
        assertRefused(() -> NETWORK.secret("TOKEN@other.test", VALUE + "b"), "TOKEN has two values");
        assertRefused(() -> NETWORK.secret("TOKEN@other.test"), "TOKEN has two values");
    }

    @Test
    void itsVariableCannotBeShownToTheCommandToo() {
        assertRefused(
                () -> SandboxPolicy.builder()
                        .network(NETWORK)
                        .env("TOKEN", VALUE)
                        .build(),
                "TOKEN is a secret");
        assertRefused(
                () -> SandboxPolicy.builder().keepEnv("TOKEN").network(NETWORK).build(), "TOKEN is a secret");
    }

    private static void assertRefused(ThrowingCallable call, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(call)
                .withMessageContaining(reason)
                .satisfies(refusal -> {
                    StringWriter trace = new StringWriter();
                    refusal.printStackTrace(new PrintWriter(trace));
                    assertThat(trace.toString()).doesNotContain(VALUE);
                });
    }
}
