package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import cage.api.ImageReference;
import cage.api.proxies.Proxies;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A client on a machine of the test's own: its files are in a temporary folder, and its names lead only to loopback. */
@Timeout(120)
abstract class ClientFixture {
    static final String MANIFEST = "{\"schemaVersion\":2}";
    static final String BLOB = randomText(200_000);
    static final String DIGEST = digestOf(BLOB);
    static final String PASSWORD = "pa:ss wörd";
    static final String AUTH = Base64.getEncoder().encodeToString(("ann:" + PASSWORD).getBytes(UTF_8));

    /** Loopback in a spelling that does not count as local. The JDK's client would ask the DNS about a name. */
    static final String INSIDE = "[::ffff:7f00:1]";

    private static final Duration AMPLE = Duration.ofMinutes(5);
    private static final Duration BRIEF = Duration.ofMillis(100);

    /** No wait runs out, however busy the machine is. */
    static final ClientTimeouts PATIENT = new ClientTimeouts(AMPLE, AMPLE, AMPLE, Duration.ofMillis(1), AMPLE);

    /** For tests in which every attempt is to run out. */
    static final ClientTimeouts HASTY = new ClientTimeouts(AMPLE, BRIEF, BRIEF, Duration.ofMillis(1), AMPLE);

    @TempDir
    static Path shared;

    private static ServerIdentity identity;

    @TempDir
    Path root;

    final Map<String, String> environment = new HashMap<>();
    final List<Long> progress = new ArrayList<>();
    ClientTimeouts timeouts = PATIENT;
    List<Proxy> ways = List.of(Proxy.NO_PROXY);
    ClientHost.NameLookup names = name -> switch (name) {
        case "127.0.0.1", "localhost", INSIDE -> new InetAddress[] {InetAddress.getByName("127.0.0.1")};
        default -> throw new UnknownHostException(name);
    };

    private final List<AutoCloseable> opened = new ArrayList<>();

    @BeforeEach
    void setHome() {
        environment.put("HOME", root.resolve("home").toString());
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    static ServerIdentity identity() throws Exception {
        if (identity == null || !identity.certificate().startsWith(shared)) {
            identity = ServerIdentity.make(shared);
        }
        return identity;
    }

    <T extends AutoCloseable> T closedLater(T resource) {
        opened.add(resource);
        return resource;
    }

    ScriptedServer server(ScriptedServer.Script script) throws IOException {
        return closedLater(new ScriptedServer(new ServerSocket(), script));
    }

    ScriptedServer tlsServer(ScriptedServer.Script script) throws Exception {
        return closedLater(
                new ScriptedServer(identity().context().getServerSocketFactory().createServerSocket(), script));
    }

    ClientHost host() {
        return new ClientHost(environment, root, names, new Proxies() {
            @Override
            public List<Proxy> select(URI server) {
                return server.getHost().equals(INSIDE) ? List.of(Proxy.NO_PROXY) : ways;
            }

            @Override
            public void connectFailed(URI server, Proxy proxy, IOException failure) {}

            @Override
            public PasswordAuthentication credentials(URI server, Proxy proxy, String realm) {
                return new PasswordAuthentication("bo", "sesame".toCharArray());
            }
        });
    }

    /** Starts a proxy that leads every name to one server, and has the client use it. */
    ScriptedServer proxyTo(ScriptedServer world) throws IOException {
        ScriptedServer proxy = server(call -> {
            call.write("HTTP/1.1 200 OK\r\n\r\n");
            world.takeOver(call.socket());
        });
        ways = List.of(way(Proxy.Type.HTTP, proxy.port()));
        return proxy;
    }

    static Proxy way(Proxy.Type type, int port) {
        return new Proxy(type, InetSocketAddress.createUnresolved("127.0.0.1", port));
    }

    RemoteRepository open(String name) throws IOException {
        return closedLater(new RemoteRepository(ImageReference.parse(name), host(), timeouts));
    }

    RemoteRepository open(ScriptedServer server) throws IOException {
        return open(server.authority() + "/a/b");
    }

    Path write(String path, String text) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        return Files.writeString(root.resolve(path), text);
    }

    /** Writes JSON that is given with single quotes. */
    Path json(String path, String text) throws IOException {
        return write(path, text.replace('\'', '"'));
    }

    void logIn(String registry) throws IOException {
        json("home/.docker/config.json", "{'auths':{'" + registry + "':{'auth':'" + AUTH + "'}}}");
    }

    void helper(String name, String script) throws IOException {
        environment.put("PATH", root.resolve("bin") + ":/usr/bin:/bin");
        Path file = write("bin/docker-credential-" + name, "#!/bin/sh\n" + script + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    void trust(String registry) throws Exception {
        write(
                "etc/docker/certs.d/" + registry + "/ca.crt",
                Files.readString(identity().certificate()));
    }

    static String manifest(RemoteRepository repository) throws IOException {
        return new String(repository.manifest("t").bytes(), UTF_8);
    }

    String download(RemoteRepository repository) throws IOException {
        repository.download(DIGEST, BLOB.length(), root.resolve("blob"), progress::add);
        return held();
    }

    String held() throws IOException {
        return Files.readString(root.resolve("blob"));
    }

    /** Returns all that a log would show of the IOException that a call must throw. */
    static String failure(Callable<?> call) {
        Throwable thrown = catchThrowable(call::call);
        assertThat(thrown).isInstanceOf(IOException.class);
        StringBuilder text = new StringBuilder();
        for (; thrown != null; thrown = thrown.getCause()) {
            text.append(thrown).append('\n');
        }
        return text.toString();
    }

    static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(5);
        }
    }

    static String digestOf(String text) {
        return digestOf(text.getBytes(UTF_8));
    }

    static String digestOf(byte[] bytes) {
        try {
            return "sha256:"
                    + HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    private static String randomText(int length) {
        byte[] bytes = new byte[length / 2];
        new Random(1).nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }
}
