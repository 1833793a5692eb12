package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;

/** This module's class path has no backend. */
class CageTest {
    @Test
    void saysWhatToInstall() {
        assertThat(Cage.launchers()).isEmpty();
        assertThatIllegalStateException().isThrownBy(Cage::launcher).withMessageContaining("cage.backend.helper");
    }

    @Test
    void aNamedBackendThatIsMissingIsAnErrorAndNoFallback() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Cage.launcher("jnr"))
                .withMessage("unknown backend \"jnr\"; installed: []");

        System.setProperty(SandboxBackend.NAME_PROPERTY, "helpr");
        try {
            assertThatIllegalArgumentException().isThrownBy(Cage::launcher).withMessageContaining("\"helpr\"");
        } finally {
            System.clearProperty(SandboxBackend.NAME_PROPERTY);
        }
    }
}
