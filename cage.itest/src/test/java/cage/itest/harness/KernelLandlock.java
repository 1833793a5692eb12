package cage.itest.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;

/**
 * What this kernel's Landlock can do. Tests ask the kernel and not cage, which could otherwise skip the tests of a
 * protection that it has lost.
 */
public final class KernelLandlock {
    private KernelLandlock() {}

    public static boolean hasPortRules() throws IOException, InterruptedException {
        return hasAbi(4);
    }

    public static boolean hasScopes() throws IOException, InterruptedException {
        return hasAbi(6);
    }

    public static boolean hasSocketRules() throws IOException, InterruptedException {
        return hasAbi(9);
    }

    private static boolean hasAbi(int version) throws IOException, InterruptedException {
        Process probe = new ProcessBuilder(
                        Probes.compile("attempt-call").toString(), "landlock-abi", Integer.toString(version))
                .redirectErrorStream(true)
                .start();
        String answer = new String(probe.getInputStream().readAllBytes(), UTF_8);
        assertThat(probe.waitFor()).as(answer).isZero();
        return answer.strip().equals("done");
    }
}
