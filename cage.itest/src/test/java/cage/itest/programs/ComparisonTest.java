package cage.itest.programs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The quick jobs of {@code compare} give the same inside a sandbox as outside. */
class ComparisonTest {
    private static final Pattern VERDICT =
            Pattern.compile("(?m)^(same|differs|skipped|DIFFERENT|BROKEN) +([^\\s:]+).*");

    @TestFactory
    List<DynamicTest> eachJobIsTheSame() throws Exception {
        ProcessBuilder builder = new ProcessBuilder("./compare", "--quick").redirectErrorStream(true);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        Process compare = builder.start();
        String output = new String(compare.getInputStream().readAllBytes(), UTF_8);

        assertThat(compare.waitFor()).as(output).isZero();
        assertThat(output).containsPattern(VERDICT);
        return VERDICT.matcher(output)
                .results()
                .map(line -> dynamicTest(line.group(2), () -> {
                    assumeFalse(line.group(1).equals("skipped"), line.group());
                    assertThat(line.group(1)).as(line.group()).isEqualTo("same");
                }))
                .toList();
    }
}
