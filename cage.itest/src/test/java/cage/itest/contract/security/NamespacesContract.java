package cage.itest.contract.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.Network;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.model.Caller;
import cage.itest.model.ModelBase;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import org.junit.Test;

/** Which namespaces are new, and the two networks. */
public class NamespacesContract extends ModelBase {
    private static final SandboxPolicy HOST_NETWORK =
            SandboxPolicy.builder().network(Network.host()).build();

    @Test
    @NeedsNamespaces("Landlock isolation makes no namespace")
    public void everyNamespaceIsNewUnlessThePolicyKeepsIt() throws Exception {
        assertThat(sharedWithTheHost(DEFAULTS)).isEmpty();
        assertThat(sharedWithTheHost(HOST_NETWORK)).containsExactly("net");
        assertThat(sharedWithTheHost(NO_PID_NAMESPACE)).containsExactly("pid");
    }

    @Test
    public void theHostNameIsTheSandboxsOwnAndResolves() throws Exception {
        String script = "uname -n; getent hosts $(uname -n)";
        SandboxPolicy named = SandboxPolicy.builder().hostname("box-1").build();

        assertThat(output(DEFAULTS, script)).matches("(?s)sandbox\n(127\\.|::1).*");
        assertThat(output(named, script)).matches("(?s)box-1\n(127\\.|::1).*");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses the host's network")
    public void theHostsLoopbackIsReachableOnlyWithTheHostsNetwork() throws Exception {
        ServerSocket server = closing(new ServerSocket(0, 5, InetAddress.getByName("127.0.0.1")));
        String send = "echo $0 >/dev/tcp/127.0.0.1/" + server.getLocalPort();

        RunResult apart = launcher.run(DEFAULTS, Command.of("bash", "-c", send, "none"));
        output(HOST_NETWORK, Command.builder("bash", "-c", send, "host"));

        assertThat(closing(server.accept()).getInputStream()).hasContent("host");
        assertThat(apart.stderrText()).as("the answer of a loopback that is up").contains("Connection refused");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses the host's network")
    public void theHostsNetworkBringsItsNameResolution() throws Exception {
        write("private/dns", "nameserver 127.0.0.1\n", "rw-r--r--");
        write("private/secret", "", "rw-r--r--");
        write("etc/hosts", "127.0.0.1 localhost\n127.0.0.8 listed.test\n", "rw-r--r--");
        write("name-server.py", """
                import os, socket
                server = socket.socket(type=socket.SOCK_DGRAM)
                server.bind(("127.0.0.1", 53))
                if os.fork():
                    os._exit(0)
                while True:
                    query, client = server.recvfrom(512)
                    header = query[:2] + bytes.fromhex("8180 0001 0001 0000 0000")
                    server.sendto(header + query[12:] + bytes.fromhex("c00c 0001 0001 0000003c 0004 7f000009"), client)
                """, "rw-r--r--");
        String script = """
                %s ip link set lo up
                %s name-server.py
                cp -RP /etc/alternatives /etc/java* /etc/ld.so.cache /etc/passwd /etc/nsswitch.conf etc || true
                ln -s "$PWD/private/dns" etc/resolv.conf
                mount --bind etc /etc
                exec "$@"
                """.formatted(assumeProgram("busybox"), assumeProgram("python3"));
        Caller caller = caller(unshared(script, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"), List.of());
        String lookUp = "python3 -c 'import socket; print(socket.gethostbyname(\"%s\"))'";

        assertThat(caller.run("host-network", "cat /etc/resolv.conf; test ! -e " + scratch + "/private/secret"))
                .isEqualTo("exit 0: nameserver 127.0.0.1");
        assertThat(caller.run("host-network", lookUp.formatted("listed.test"))).isEqualTo("exit 0: 127.0.0.8");
        assertThat(caller.run("host-network", lookUp.formatted("served.test"))).isEqualTo("exit 0: 127.0.0.9");
        assertThat(caller.run("", "cat /etc/resolv.conf /etc/hosts")).doesNotContain("nameserver", "listed.test");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses the host's network")
    public void theHostsNetworkBringsItsTlsTrust() throws Exception {
        assumeProgram("python3");
        String count = "python3 -c 'import ssl; print(ssl.create_default_context().cert_store_stats()[\"x509_ca\"])'";
        String onHost = onHost("PATH=/usr/bin; " + count);
        assumeTrue("the host trusts no authority", !onHost.equals("0"));

        assertThat(output(HOST_NETWORK, "PATH=/usr/bin; " + count)).isEqualTo(onHost);
    }

    private List<String> sharedWithTheHost(SandboxPolicy policy) throws Exception {
        String script = "cd /proc/self/ns && readlink user pid mnt ipc uts cgroup net";
        List<String> host = onHost(script).lines().toList();
        return output(policy, script)
                .lines()
                .filter(host::contains)
                .map(link -> link.substring(0, link.indexOf(':')))
                .toList();
    }
}
