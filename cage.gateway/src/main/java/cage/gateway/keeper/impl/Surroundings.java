package cage.gateway.keeper.impl;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.File;
import java.io.IOException;
import java.security.Security;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a keeper gets of its caller's settings: how to resolve, whom to trust, which proxy to take. */
final class Surroundings {
    private static final Pattern PROPERTIES =
            Pattern.compile("(cage|https?|java\\.net|jdk\\.(net|tls|http\\.auth)|sun\\.net"
                    + "|io\\.netty\\.native)\\..*|socks.*|javax\\.net\\.ssl\\.trustStore.*|java\\.io\\.tmpdir");

    /** The keeper has another working directory. */
    private static final List<String> PATHS = List.of(
            "javax.net.ssl.trustStore",
            "jdk.net.hosts.file",
            "java.io.tmpdir",
            "cage.tmpdir",
            "cage.native.dir",
            "io.netty.native.workdir");

    /** The JDK reads these before {@code main} runs. */
    private static final List<String> EARLY = List.of("java.net.preferIPv4Stack", "java.net.preferIPv6Addresses");

    private static final List<String> SECURITY_PROPERTIES = List.of(
            "networkaddress.cache.ttl",
            "networkaddress.cache.negative.ttl",
            "networkaddress.cache.stale.ttl",
            "jdk.tls.disabledAlgorithms",
            "jdk.certpath.disabledAlgorithms");

    /** For the names of files, the JDK's libraries and the C library's resolver. */
    private static final List<String> VARIABLES =
            List.of("LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "HOSTALIASES", "LOCALDOMAIN", "RES_OPTIONS");

    private static final Pattern PROXY_VARIABLES = Pattern.compile("(https?|all|no)_proxy", Pattern.CASE_INSENSITIVE);

    private Surroundings() {}

    static List<String> options() {
        return EARLY.stream()
                .filter(name -> System.getProperty(name) != null)
                .map(name -> "-D" + name + "=" + System.getProperty(name))
                .toList();
    }

    static void narrow(Map<String, String> environment) {
        environment
                .keySet()
                .removeIf(name -> !VARIABLES.contains(name)
                        && !PROXY_VARIABLES.matcher(name).matches());
    }

    /** Some are passwords. */
    static void write(DataOutput out) throws IOException {
        write(
                out,
                System.getProperties().stringPropertyNames().stream().filter(PROPERTIES.asMatchPredicate()),
                Surroundings::property);
        write(out, SECURITY_PROPERTIES.stream(), Security::getProperty);
    }

    /** Makes them this JVM's. */
    static void adopt(DataInput in) throws IOException {
        read(in, System::setProperty);
        read(in, Security::setProperty);
    }

    private static String property(String name) {
        String value = System.getProperty(name, "");
        boolean isPath = PATHS.contains(name) && !value.isEmpty() && !value.equals("NONE");
        return isPath ? new File(value).getAbsolutePath() : value;
    }

    private static void write(DataOutput out, Stream<String> names, UnaryOperator<String> values) throws IOException {
        List<String> pairs = new ArrayList<>();
        names.forEach(
                name -> Stream.ofNullable(values.apply(name)).forEach(value -> pairs.addAll(List.of(name, value))));
        Texts.write(out, pairs);
    }

    private static void read(DataInput in, BiConsumer<String, String> setter) throws IOException {
        List<String> pairs = Texts.read(in);
        for (int i = 0; i < pairs.size(); i += 2) {
            setter.accept(pairs.get(i), pairs.get(i + 1));
        }
    }
}
