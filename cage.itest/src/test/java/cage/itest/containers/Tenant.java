package cage.itest.containers;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Cage;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URLEncoder;

/** The JVM in a container. It answers each line {@code CLASS CHECK BACKEND} with that check's failure, if any. */
public final class Tenant {
    static final String ANSWER = "failure=";

    /** A volume that every container has. */
    static final String DATA = "/data";

    private Tenant() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] words = line.split(" ", -1);
            StringWriter failure = new StringWriter();
            try {
                ContainerChecks checks = Class.forName(words[0])
                        .asSubclass(ContainerChecks.class)
                        .getConstructor()
                        .newInstance();
                checks.launcher = Cage.launcher(words[2]);
                checks.getClass().getMethod(words[1]).invoke(checks);
            } catch (ReflectiveOperationException | RuntimeException e) {
                e.printStackTrace(new PrintWriter(failure, true));
            }
            System.out.println(ANSWER + URLEncoder.encode(failure.toString(), UTF_8));
        }
    }
}
