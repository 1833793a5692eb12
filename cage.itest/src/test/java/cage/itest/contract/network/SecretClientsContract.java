package cage.itest.contract.network;

import static cage.itest.network.FakeInternet.files;
import static cage.itest.network.FakeInternet.reply;
import static cage.itest.network.FakeInternet.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.JavaCommand;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.network.StagedKeys;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import org.junit.Before;
import org.junit.Test;

/** Real clients trust the sandbox's authority with no setting, and still trust the usual ones for another host. */
public class SecretClientsContract extends SecretBase {
    private static final String BASIC = "Basic " + Base64.getEncoder().encodeToString(("me:" + VALUE).getBytes(UTF_8));
    private static final String BOTH = MASKED + "\nplain";

    /** Prints the page of each host. */
    public static final class TokenClient {
        public static void main(String[] hosts) throws IOException {
            for (String host : hosts) {
                URLConnection connection = URI.create("https://" + host).toURL().openConnection();
                connection.setRequestProperty("Authorization", "Bearer " + System.getenv("TOKEN"));
                try (InputStream in = connection.getInputStream()) {
                    in.transferTo(System.out);
                }
            }
        }
    }

    @Before
    public void serve() throws Exception {
        internet.https(API, this::echo);
        internet.https(OTHER, text("plain\n"));
    }

    @Test
    public void curlWorksWithAndWithoutTheVariables() throws Exception {
        assumeProgram("curl");
        String both = CURL + "https://" + API + " https://" + OTHER;

        assertThat(output(policy().build(), both + " && env -i " + both + " --tls-max 1.2"))
                .isEqualTo(BOTH + "\n" + BOTH);
        assertThat(authorizations).containsExactly(BEARER, BEARER);
    }

    @Test
    public void pythonWorksWithStrictChecksOfCertificates() throws Exception {
        assumeProgram("python3");
        write("main.py", """
                import os, ssl, urllib.request as web
                context = ssl.create_default_context()
                for host, flags in ("other", 0), ("api", ssl.VERIFY_X509_STRICT):
                    context.verify_flags |= flags
                    request = web.Request(f"https://{host}.example.org/")
                    request.add_header("Authorization", "Bearer " + os.environ["TOKEN"])
                    print(web.urlopen(request, context=context).read().decode(), end="")
                """, "rw-r--r--");

        assertThat(output(policy().build(), "python3 main.py")).isEqualTo("plain\n" + MASKED);
        assertThat(authorizations).containsExactly(BEARER);
    }

    @Test
    public void nodeFetchesAlsoWithExtraAuthoritiesOfThePolicy() throws Exception {
        assumeProgram("node");
        Files.copy(StagedKeys.authority(), scratch.resolve("own.pem"));
        write("main.mjs", """
                const headers = {Authorization: `Bearer ${process.env.TOKEN}`};
                for (const host of ["api", "other"])
                    console.log(await fetch(`https://${host}.example.org/`, {headers})
                        .then(async page => (await page.text()).trim(), failure => "refused"));
                """, "rw-r--r--");

        assertThat(output(policy().build(), "node main.mjs")).isEqualTo(MASKED + "\nrefused");
        assertThat(output(policy().env("NODE_EXTRA_CA_CERTS", "own.pem").build(), "node main.mjs"))
                .isEqualTo(BOTH);
        assertThat(authorizations).containsExactly(BEARER, BEARER);
    }

    @Test
    public void theJdkWorksAndSaysNothingOfIt() throws Exception {
        JavaCommand java = JavaCommand.builder(
                        TokenClient.class.getName(), List.of(Run.stage().resolve("classes")))
                .build();

        RunResult result = launcher.run(
                java.addTo(policy().build()), java.command(API, OTHER).build());

        assertThat(result.stderrText()).isEmpty();
        assertThat(result.stdoutText()).isEqualTo(BOTH + "\n");
        assertThat(authorizations).containsExactly(BEARER);
    }

    @Test
    public void aJdkWithAStoreOfItsOwnGetsTheAuthorityToo() throws Exception {
        Path store = scratch.resolve("jdk/lib/security/cacerts");
        Files.createDirectories(store.getParent());
        Files.copy(Path.of(System.getProperty("java.home"), "lib/security/cacerts"), store);
        SandboxPolicy.Builder policy =
                SandboxPolicy.builder().readOnly(handOver(scratch).resolve("jdk"));
        String count = "grep -ac 'cage sandbox' " + store + " || true";

        assertThat(output(policy.build(), count)).isEqualTo("0");
        assertThat(output(policy.network(SECRET).build(), count))
                .isNotEqualTo("0")
                .containsOnlyDigits();
        assertThat(onHost(count)).isEqualTo("0");
    }

    @Test
    public void gitClonesWithTheTokenAsItsPassword() throws Exception {
        assumeProgram("git");
        write("origin/file", "committed", "rw-r--r--");
        onHost("cd origin && git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm one"
                + " && git update-server-info");

        assertThat(output(guarding("git.example.org", BASIC), """
                        cd && ! git clone -q https://me:wrong@git.example.org/origin/.git &&
                        git clone -q https://me:$TOKEN@git.example.org/origin/.git && cat origin/file
                        """)).isEqualTo("committed");
    }

    @Test
    public void pipInstallsWithTheTokenAsItsPassword() throws Exception {
        assumeTrue("python3-pip is not installed", Files.exists(Path.of("/usr/lib/python3/dist-packages/pip")));
        String wheel = "tool-1.0-py3-none-any.whl";
        write("simple/tool/index.html", "<a href='/%1$s'>%1$s</a>".formatted(wheel), "rw-r--r--");
        write("tool.py", "installed", "rw-r--r--");
        write("tool-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tool\nVersion: 1.0\n", "rw-r--r--");
        write("tool-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n", "rw-r--r--");
        write("tool-1.0.dist-info/RECORD", "", "rw-r--r--");
        onHost("/usr/bin/python3 -m zipfile -c " + wheel + " tool.py tool-1.0.dist-info");

        assertThat(output(guarding("packages.example.org", BASIC), """
                        /usr/bin/python3 -m pip install -q -i https://me:$TOKEN@packages.example.org/simple --target lib tool &&
                        cat lib/tool.py
                        """)).isEqualTo("installed");
    }

    @Test
    public void npmInstallsWithTheToken() throws Exception {
        assumeProgram("npm");
        write("package/package.json", "{\"name\": \"tool\", \"version\": \"1.0.0\"}", "rw-r--r--");
        write("package/index.js", "installed", "rw-r--r--");
        write(".npmrc", "registry=https://npm.example.org\n//npm.example.org/:_authToken=${TOKEN}\n", "rw-r--r--");
        write("tool", """
                {"name": "tool", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
                 {"name": "tool", "version": "1.0.0", "dist": {"tarball": "https://npm.example.org/tool.tgz"}}}}
                """, "rw-r--r--");
        onHost("tar czf tool.tgz package && echo {} > package.json");

        output(guarding("npm.example.org", BEARER), "npm install --no-audit tool@1");

        assertThat(scratch.resolve("node_modules/tool/index.js")).hasContent("installed");
    }

    @Test
    public void aBundleThatThePolicyNamesStillDecidesForOtherHosts() throws Exception {
        assumeProgram("curl");
        Files.copy(StagedKeys.authority(), scratch.resolve("right.pem"));
        Files.copy(StagedKeys.authority().resolveSibling("stranger.pem"), scratch.resolve("wrong.pem"));
        String script = CURL + "https://" + API + "; curl -s https://" + OTHER + "; echo $?";

        assertThat(output(policy().env("SSL_CERT_FILE", scratch + "/right.pem").build(), script))
                .isEqualTo(BOTH + "\n0");
        assertThat(output(policy().env("SSL_CERT_FILE", scratch + "/wrong.pem").build(), script))
                .isEqualTo(MASKED + "\n60");
    }

    @Test
    @NeedsNamespaces("a given root is a mount")
    public void aGivenRootKeepsItsOwnAuthoritiesAndItsLinksStayInside() throws Exception {
        Path root = busyboxRoot();
        String own = Files.readString(StagedKeys.authority().resolveSibling("stranger.pem"));
        Path hosts = Path.of("/usr/lib/ssl/cert.pem"); // on Debian it leads to the host's bundle
        write("root" + hosts, own, "rw-r--r--");
        Files.createDirectories(root.resolve("etc/ssl/certs"));
        Files.createSymbolicLink(root.resolve("etc/ssl/certs/ca-certificates.crt"), hosts);
        SandboxPolicy policy =
                SandboxPolicy.builder().rootfs(handOver(root)).network(SECRET).build();

        String authority = output(policy, "cat $NODE_EXTRA_CA_CERTS; echo; cat $SSL_CERT_FILE");

        List<String> files = List.of(authority.split("\n\n"));
        assertThat(files.get(1)).isEqualTo(own + files.get(0));
        assertThat(root.resolve(hosts.toString().substring(1))).hasContent(own);
    }

    /** Serves the scratch folder to requests with this {@code Authorization}, and returns a policy with the secret for it. */
    private SandboxPolicy guarding(String host, String wanted) throws Exception {
        internet.https(host, exchange -> {
            if (wanted.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
                files(scratch).handle(exchange);
            } else {
                exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"files\"");
                reply(exchange, 401, new byte[0]);
            }
        });
        return with(SECRET.secret("TOKEN@" + host, VALUE));
    }

    private SandboxPolicy.Builder policy() throws IOException {
        return sharingScratch().network(SECRET.allow(OTHER));
    }
}
