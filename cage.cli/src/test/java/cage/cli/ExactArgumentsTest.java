package cage.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class ExactArgumentsTest {
    @Test
    void theLastWordsAreDecodedAsUtf8WithEmptyOnesKept() {
        byte[] commandLine = "java\0Main\0\0żółw-猫\0\uFFFD\0\0".getBytes(UTF_8);

        assertThat(ExactArguments.last(4, commandLine)).containsExactly("", "żółw-猫", "\uFFFD", "");
    }

    @Test
    void onlyTheArgumentsHaveToBeUtf8() {
        byte[] commandLine = "/opt/café/java\0run\0café\0x\0".getBytes(StandardCharsets.ISO_8859_1);

        assertThat(ExactArguments.last(1, commandLine)).containsExactly("x");
        assertThatThrownBy(() -> ExactArguments.last(3, commandLine)).hasMessageStartingWith("argument 2 is not UTF-8");
    }
}
