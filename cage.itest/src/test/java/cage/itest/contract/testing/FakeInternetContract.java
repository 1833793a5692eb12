package cage.itest.contract.testing;

import static cage.itest.network.FakeInternet.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Network;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import cage.itest.network.StagedKeys;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.List;
import javax.net.ssl.SSLHandshakeException;
import org.junit.Test;

/** What the tests of the filtered network take for granted. */
public class FakeInternetContract extends NetworkBase {
    @Test
    public void thisJvmAsksTheResolverEachTime() throws Exception {
        assertThatThrownBy(() -> InetAddress.getByName("moving.test")).isInstanceOf(UnknownHostException.class);
        for (String address : List.of("203.0.113.1", "2001:db8::1", "10.1.2.3", "fd00::1", "169.254.7.7")) {
            FakeServer server = internet.tcp(address, 80, FakeServer.ECHO);
            internet.resolver().set("moving.test", address);

            closing(new Socket("moving.test", 80));

            eventually(() -> assertThat(server.accepted()).as(address).isOne());
        }
    }

    @Test
    public void thisJvmTrustsTheAuthorityAndNoStranger() throws Exception {
        internet.https("example.org", text("hello"));
        internet.https("example.org", 444, StagedKeys.stranger(), text("hello"));

        assertThat(URI.create("https://example.org/").toURL().openStream()).hasContent("hello");
        assertThatThrownBy(URI.create("https://example.org:444/").toURL()::openStream)
                .isInstanceOf(SSLHandshakeException.class);
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses the host's network")
    public void aSandboxTrustsTheAuthority() throws Exception {
        assumeProgram("curl");
        internet.https("example.org", text("hello"));

        assertThat(output(with(Network.host()), "curl -sS https://example.org/"))
                .isEqualTo("hello");
    }
}
