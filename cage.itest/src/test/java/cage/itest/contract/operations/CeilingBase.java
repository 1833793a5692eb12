package cage.itest.contract.operations;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.itest.control.ControlBase;
import cage.itest.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.assertj.core.api.AbstractThrowableAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Tests under a ceiling, which ends with the test. */
public abstract class CeilingBase extends ControlBase {
    /** Writes the ceiling, or replaces it. Its relative paths start at the scratch folder. */
    protected final Path ceiling(String... lines) throws IOException {
        String text = String.join("\n", lines) + "\nisolation = \"" + Run.isolation() + "\"\n";
        Path file = scratch.resolve("ceiling.toml");
        Files.move(Files.writeString(scratch.resolve("next.toml"), text), file, ATOMIC_MOVE);
        System.setProperty(Ceiling.PROPERTY, file.toString());
        closing(() -> System.clearProperty(Ceiling.PROPERTY));
        return file;
    }

    protected static AbstractThrowableAssert<?, ?> assertRefusedFor(String key, ThrowingCallable launch) {
        return assertThatThrownBy(launch)
                .isInstanceOfSatisfying(
                        CeilingException.class, e -> assertThat(e.key()).contains(key))
                .hasMessageContaining("ceiling.toml");
    }
}
