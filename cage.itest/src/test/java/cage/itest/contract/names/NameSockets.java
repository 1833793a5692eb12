package cage.itest.contract.names;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The sockets of a sandbox that a test started, seen without cage. */
public final class NameSockets {
    private static final int BACKLOG = 4096;

    private NameSockets() {}

    public static String address(String name) {
        return "cage/" + Run.uid() + "/" + name;
    }

    public static String infoAddress(String name) {
        return address(name) + "/info";
    }

    public static String endAddress(String name) {
        return address(name) + "/end";
    }

    /** How many connections to the socket for waiters the init has, or has yet to accept. */
    public static long waiters(String name) throws IOException {
        return Files.readAllLines(Path.of("/proc/net/unix"), ISO_8859_1).stream()
                .filter(line -> line.endsWith("@" + endAddress(name)) && !line.contains(" 00010000 "))
                .count();
    }

    /** The addresses that the kernel lists under a name. */
    public static List<String> bound(String name) throws IOException {
        return Files.readAllLines(Path.of("/proc/net/unix"), ISO_8859_1).stream()
                .map(line -> line.substring(line.indexOf('@') + 1))
                .filter(address -> address.equals(address(name)) || address.equals(infoAddress(name)))
                .distinct()
                .toList();
    }

    /** The pid that the kernel stamps on a socket, or "refused". */
    public static String peer(String address) throws IOException, InterruptedException {
        return new String(output(probe("peer", address), new byte[0]), UTF_8).strip();
    }

    public static void fillBacklog(String address) throws IOException, InterruptedException {
        assertThat(output(probe("fill", address), new byte[0])).asString().isEqualTo("full\n");
    }

    /** Leaves so many places in the backlog of a socket that nobody has connected to yet. */
    public static void fillBacklogExcept(String address, int places) throws IOException, InterruptedException {
        int most = Integer.parseInt(
                Files.readAllLines(Path.of("/proc/sys/net/core/somaxconn")).get(0));
        output(probe("knock", address, Integer.toString(Math.min(most, BACKLOG) - places)), new byte[0]);
    }

    /** Sends bytes and returns the reply. */
    public static byte[] talk(String address, byte[] request) throws IOException, InterruptedException {
        return output(probe("talk", address), request);
    }

    /** Prepares {@code name-socket.c}. */
    public static ProcessBuilder probe(String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.add(0, Probes.compile("name-socket").toString());
        return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    }

    public static byte[] output(ProcessBuilder probe, byte[] input) throws IOException, InterruptedException {
        Process process = probe.start();
        try (OutputStream stdin = process.getOutputStream()) {
            stdin.write(input);
        }
        byte[] output = process.getInputStream().readAllBytes();
        assertThat(process.waitFor()).as("%s", probe.command()).isZero();
        return output;
    }
}
