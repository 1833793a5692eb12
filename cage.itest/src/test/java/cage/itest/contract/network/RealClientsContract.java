package cage.itest.contract.network;

import static cage.itest.network.FakeInternet.files;
import static cage.itest.network.FakeInternet.reply;
import static cage.itest.network.FakeInternet.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.JavaCommand;
import cage.api.SandboxPolicy;
import cage.itest.harness.Run;
import cage.itest.harness.TimeLimit;
import cage.itest.network.NetworkBase;
import cage.itest.network.StagedKeys;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.Test;

/** The programs that people use need no setting for a filtered network. Node is only told whom the system trusts. */
public class RealClientsContract extends NetworkBase {
    private static final String FILE = "rw-r--r--";
    private static final String NODE_TRUST = "NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt ";

    /** Prints the page at its first argument, and what the WebSocket at each further one answers to two messages. */
    public static final class JdkClient {
        public static void main(String[] addresses) throws Exception {
            HttpClient client = HttpClient.newHttpClient();
            HttpRequest page = HttpRequest.newBuilder(URI.create(addresses[0])).build();
            System.out.println(
                    client.send(page, HttpResponse.BodyHandlers.ofString()).body());
            for (String address : List.of(addresses).subList(1, addresses.length)) {
                CountDownLatch answers = new CountDownLatch(2);
                WebSocket.Listener printer = new WebSocket.Listener() {
                    @Override
                    public CompletionStage<?> onText(WebSocket socket, CharSequence text, boolean last) {
                        System.out.println(text);
                        answers.countDown();
                        return WebSocket.Listener.super.onText(socket, text, last);
                    }
                };
                WebSocket socket = client.newWebSocketBuilder()
                        .buildAsync(URI.create(address), printer)
                        .get();
                socket.sendText("one", true).get().sendText("two", true).get();
                answers.await();
            }
            // An exit would wait 300 ms for the client's thread.
            Runtime.getRuntime().halt(0);
        }
    }

    @Test
    public void curlFollowsARedirectOnlyToAnAllowedHost() throws Exception {
        assumeProgram("curl");
        internet.http("www.example.org", 80, exchange -> {
            exchange.getResponseHeaders().set("Location", "https:/" + exchange.getRequestURI() + ".example.org/");
            reply(exchange, 302, new byte[0]);
        });
        internet.https("files.example.org", text("a file"));
        internet.https("other.example.org", text("another"));
        String script = "for to in files other; do curl -sL http://www.example.org/$to; echo \" $?\"; done";

        assertThat(output(allowing("www.example.org:80", "files.example.org"), script))
                .isEqualTo("a file 0\n 6");
        assertThat(onHost(script)).isEqualTo("a file 0\nanother 0");
    }

    @Test
    public void gitClones() throws Exception {
        assumeProgram("git");
        write("origin/file", "committed", FILE);
        onHost(
                "cd origin && git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm one");
        internet.https("git.example.org", this::uploadPack);

        assertThat(output(
                        allowing("git.example.org"),
                        "git clone -q https://git.example.org/project && cat project/file"))
                .isEqualTo("committed");
    }

    @Test
    public void pipInstallsAWheelFromASecondHost() throws Exception {
        assumeTrue("python3-pip is not installed", Files.exists(Path.of("/usr/lib/python3/dist-packages/pip")));
        String wheel = "greeting-1.0-py3-none-any.whl";
        write(
                "site/simple/greeting/index.html",
                "<a href='https://a.cdn.example.org/%1$s'>%1$s</a>".formatted(wheel),
                FILE);
        Map<String, String> entries = Map.of(
                "greeting.py", "print('from the wheel')",
                "greeting-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
                "greeting-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
                "greeting-1.0.dist-info/RECORD", "");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(scratch.resolve("site/" + wheel)))) {
            for (Map.Entry<String, String> entry : entries.entrySet()) {
                zip.putNextEntry(new ZipEntry(entry.getKey()));
                zip.write(entry.getValue().getBytes(UTF_8));
            }
        }
        internet.https("packages.example.org", files(scratch.resolve("site")));
        internet.https("a.cdn.example.org", files(scratch.resolve("site")));

        assertThat(output(allowing("packages.example.org", "*.cdn.example.org"), """
                        /usr/bin/python3 -m pip install -q -i https://packages.example.org/simple --target lib greeting &&
                        /usr/bin/python3 lib/greeting.py
                        """))
                .isEqualTo("from the wheel");
    }

    @Test
    public void npmInstalls() throws Exception {
        assumeProgram("npm");
        write("package/package.json", "{\"name\": \"greeting\", \"version\": \"1.0.0\"}", FILE);
        write("package/index.js", "from the registry", FILE);
        write("site/greeting", """
                {"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
                 {"name": "greeting", "version": "1.0.0", "dist": {"tarball": "https://npm.example.org/greeting.tgz"}}}}
                """, FILE);
        onHost("tar czf site/greeting.tgz package && echo {} > package.json");
        internet.https("npm.example.org", files(scratch.resolve("site")));

        output(allowing("npm.example.org"), NODE_TRUST + "npm install --registry https://npm.example.org greeting");

        assertThat(scratch.resolve("node_modules/greeting/index.js")).hasContent("from the registry");
    }

    @Test
    public void nodeFetches() throws Exception {
        assumeProgram("node");
        internet.https("api.example.org", text("fetched"));
        internet.https("other.example.org", text("another"));
        write("main.mjs", """
                for (const host of ["api", "other"])
                    console.log(await fetch(`https://${host}.example.org/`).then(page => page.text(), e => e.cause.code));
                """, FILE);

        assertThat(output(allowing("api.example.org"), NODE_TRUST + "node main.mjs"))
                .isEqualTo("fetched\nENOTFOUND");
    }

    @Test
    public void theJdkFetchesAndTalksOverWebSockets() throws Exception {
        internet.https("api.example.org", text("fetched"));
        internet.tcp("chat.example.org", 80, RealClientsContract::shoutOverWebSocket);
        internet.tls("chat.example.org", 443, StagedKeys.server(), RealClientsContract::shoutOverWebSocket);
        JavaCommand java = JavaCommand.builder(
                        JdkClient.class.getName(), List.of(Run.stage().resolve("classes")))
                .build();
        SandboxPolicy policy = java.addTo(allowing("*.example.org", "chat.example.org:80"));

        assertThat(output(
                        policy,
                        java.command("https://api.example.org/", "ws://chat.example.org/", "wss://chat.example.org/")
                                .env("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")))
                .isEqualTo("fetched\none!\ntwo!\none!\ntwo!");
    }

    @Test
    @TimeLimit(seconds = 120)
    public void mavenResolvesAParent() throws Exception {
        assumeTrue("Maven is not installed in /usr/bin", Files.isExecutable(Path.of("/usr/bin/mvn")));
        String pom = "<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>%s</project>";
        String base = "<groupId>a</groupId><artifactId>base</artifactId><version>1</version>";
        Path served = write("site/a/base/1/base-1.pom", pom.formatted(base), FILE);
        write("pom.xml", pom.formatted("""
                <parent>%s<relativePath/></parent><artifactId>job</artifactId>
                <repositories><repository><id>central</id><url>https://maven.example.org</url></repository></repositories>
                """.formatted(base)), FILE);
        internet.https("maven.example.org", files(scratch.resolve("site")));

        output(
                allowing("maven.example.org"),
                "MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn -B -Dmaven.repo.local=got validate >&2");

        assertThat(scratch.resolve("got/a/base/1/base-1.pom")).hasSameBinaryContentAs(served);
    }

    /** Git's smart protocol over HTTP. */
    private void uploadPack(HttpExchange exchange) throws IOException {
        boolean first = exchange.getRequestMethod().equals("GET");
        String script = (first ? "printf '001e# service=git-upload-pack\\n0000'; set -- --advertise-refs; " : "")
                + "exec git -c safe.directory='*' upload-pack --stateless-rpc \"$@\" origin";
        Process git = spawn(new ProcessBuilder("sh", "-c", script).directory(scratch.toFile()));
        try (OutputStream request = git.getOutputStream()) {
            exchange.getRequestBody().transferTo(request);
        }
        exchange.getResponseHeaders()
                .set("Content-Type", "application/x-git-upload-pack-" + (first ? "advertisement" : "result"));
        reply(exchange, 200, git.getInputStream().readAllBytes());
    }

    /** Answers each short text with the same and an exclamation mark. */
    private static void shoutOverWebSocket(Socket socket) throws Exception {
        InputStream in = socket.getInputStream();
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0) {
            head.append((char) in.readNBytes(1)[0]);
        }
        String key = head.toString().replaceAll("(?is).*Sec-WebSocket-Key: (\\S+).*", "$1");
        byte[] proof = MessageDigest.getInstance("SHA-1")
                .digest((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(UTF_8));
        OutputStream out = socket.getOutputStream();
        out.write(
                ("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: "
                                + Base64.getEncoder().encodeToString(proof) + "\r\n\r\n")
                        .getBytes(UTF_8));
        for (int kind = in.read(); kind >= 0; kind = in.read()) {
            int length = in.read() & 0x7f;
            byte[] mask = in.readNBytes(4);
            ByteBuffer frame = ByteBuffer.allocate(length + 3).put((byte) kind).put((byte) (length + 1));
            for (int i = 0; i < length; i++) {
                frame.put((byte) (in.read() ^ mask[i % 4]));
            }
            out.write(frame.put((byte) '!').array());
        }
    }
}
