package cage.itest.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.spi.ToolProvider;

/** Runs {@code javac} or {@code jar} in this JVM. */
final class JdkTool {
    private JdkTool() {}

    /** Fails with the tool's messages unless it succeeds. */
    static void run(String name, List<String> arguments) {
        StringWriter messages = new StringWriter();
        PrintWriter out = new PrintWriter(messages, true);
        int status = ToolProvider.findFirst(name).orElseThrow().run(out, out, arguments.toArray(String[]::new));
        assertThat(status).as("%s", messages).isZero();
    }
}
