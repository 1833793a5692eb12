package cage.itest.manual;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxListener;
import cage.itest.deployment.Build;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A compiled Java block: a whole file, a class, a member, or statements that become a {@link Listing}. */
record JavaBlock(Path classes) {
    private static final String NAME = "Example";
    private static final String LIB = Desk.DISTRIBUTION + "/lib/";
    private static final Pattern CLASS = Pattern.compile("(?m)^public class (\\w+)");
    private static final String IMPORTS = """
            import static org.assertj.core.api.Assertions.assertThat;
            import cage.api.*; import cage.profile.*; import cage.itest.harness.*; import cage.itest.network.*;
            import java.io.*; import java.nio.file.*; import java.time.*; import java.util.*;
            import org.junit.Test; import org.slf4j.*;
            import org.osgi.service.cm.ConfigurationAdmin; import org.osgi.service.component.annotations.*;
            """;

    static JavaBlock compile(String text, Path parent) throws IOException {
        Path classes = Files.createTempDirectory(parent, "classes");
        Matcher declared = CLASS.matcher(text);
        boolean isClass = declared.find();
        String member = text.startsWith("@") ? text : "protected void run() throws Exception {\n" + text + "}";
        String type = isClass
                ? text
                : "public class %s %s {\n%s}"
                        .formatted(NAME, text.startsWith("@") ? "" : "extends " + Listing.class.getName(), member);
        Path source = classes.resolve((isClass ? declared.group(1) : NAME) + ".java");
        Files.writeString(source, text.startsWith("package ") ? text : IMPORTS + type);

        String classPath = System.getProperty("java.class.path") + ":" + Page.PROJECT + "/cage.profile/target/classes";
        Build.tool("javac", "-proc:none", "-cp", classPath, source);
        return new JavaBlock(classes);
    }

    /** Runs the statements on the distribution's jars, and returns what they print. */
    String run(Desk desk) throws IOException, InterruptedException {
        Path services = Files.createDirectories(classes.resolve("META-INF/services"));
        Files.writeString(services.resolve(SandboxListener.class.getName()), Listing.Failures.class.getName());
        String output = desk.output(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                LIB + "*:" + classes + ":" + Path.of("target/test-classes").toAbsolutePath(),
                Listing.class.getName(),
                NAME);
        assertThat(output).doesNotContain(Listing.FAILED);
        return output;
    }
}
