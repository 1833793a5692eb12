package cage.core.ceiling.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BoundsTest {
    private static final String DIGEST = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

    private Path base;

    @BeforeEach
    void layOut(@TempDir Path folder) throws IOException {
        base = folder.toRealPath();
        for (String name : List.of("in/a", "in2", "work/job", "secret")) {
            Files.createDirectories(base.resolve(name));
        }
        Files.createSymbolicLink(base.resolve("in/out"), Path.of("../secret"));
        Files.createSymbolicLink(base.resolve("in/dangling"), base.resolve("secret/none"));
        Files.createSymbolicLink(base.resolve("work/planted"), base.resolve("secret"));
        Files.createSymbolicLink(base.resolve("current"), Path.of("in"));
    }

    /** Each row has a ceiling that refuses the policy, and as the control one that allows it. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            timeout=11s                 | timeout          | timeout=10s                   | timeout=11s
            grace=3s                    | grace            | grace=1s                      | grace=3s
            cpu-time=1001ms             | cpu-time         | cpu-time=1s                   | cpu-time=2s
            memory=1025M                | memory           | memory=1G                     | memory=1025M
            processes=65                | processes        | processes=64                  | processes=65
            max-output=2M               | max-output       | max-output=1M                 | max-output=2M
            file-size=2M                | file-size        | file-size=1M                  | file-size=2M
            stack=2M                    | stack            | stack=1M                      | stack=2M
            open-files=99               | open-files       | open-files=98                 | open-files=99
            cow-size=2G                 | cow-size         | cow-size=1G                   | cow-size=2G
            cpus=1-2                    | cpus             | cpus=0 cpus=1                 | cpus=0-3
            isolation=landlock          | isolation        |                               | isolation=auto
            isolation=landlock          | isolation        | isolation=namespaces          | isolation=landlock
            no-pid-namespace=true       | no-pid-namespace | no-pid-namespace=false        | no-pid-namespace=true
            writable-root=true          | writable-root    |                               | writable-root=true
            fake-root=true              | fake-root        |                               | fake-root=true user=5
            allow-syscalls=debug        | allow-syscalls   | allow-syscalls=namespaces     | allow-syscalls=debug,namespaces
            host-user=33                | host-user        |                               | host-user=33
            host-user=33                | host-user        | host-user=34                  | host-user=33:33
            keep-env=TOKEN              | keep-env         | keep-env=TO keep-env=LC_*     | keep-env=TO*
            keep-changes=b1             | keep-changes     | keep-changes=a*               | keep-changes=*
            network=host                | network          | allow-host=a.test             | network=host
            network=filtered            | network          |                               | network=filtered
            network=host connect-ports=22 | connect-ports  | network=host connect-ports=443 | network=host connect-ports=443 connect-ports=22
            network=host bind-ports=22  | bind-ports       | network=host bind-ports=      | network=host
            allow-host=a.test           | allow-host       | network=filtered              | network=host
            allow-host=a.test           | allow-host       | network=host connect-ports=80 | network=host allow-host=a.test
            allow-host=a.test:22        | allow-host       | allow-host=a.test             | allow-host=a.test:22
            allow-host=a.test           | allow-host       | allow-host=*.a.test           | allow-host=A.test
            allow-host=*.a.test         | allow-host       | allow-host=b.a.test           | allow-host=*.a.test
            allow-host=*.b.a.test       | allow-host       | allow-host=*.c.a.test         | allow-host=*.a.test
            allow-host=xa.test          | allow-host       | allow-host=*.a.test           | allow-host=xa.test
            host-service=db:5432        | host-service     | host-service=db:5432=db.test:5432 | host-service=other:5432
            publish=0.0.0.0:80:80       | publish          | publish=80:80                 | publish=0.0.0.0:80:8080
            secret=T@b.test             | secret           | network=host secret=T@a.test  | secret=T@b.test
            image=python:3              | image            | image=python                  | image=python:*
            image=r.test/team2/a        | image            | image=r.test/team/*           | image=r.test/*
            image=r.test.evil.test/a    | image            | image=r.test/*                | image=*
            image=team/a                | image            | image=library/*               | image=team/*
            image=localhost:5000/a      | image            | image=localhost/*             | image=localhost:5000/*
            image=a pull=always         | pull             | image=a pull=missing          | image=a
            ro=in2                      | ro               | ro=in                         | ro=in ro=in2
            ro=in/out                   | ro               | ro=in                         | ro=secret
            ro=in/dangling              | ro               | ro=in                         | ro=secret
            ro=in/none/../../secret:/s  | ro               | ro=in                         | ro=secret
            ro=in/out/../in2:/s         | ro               | ro=in                         | ro=in2
            ro=in/a                     | ro               | ro=                           | ro=current:/elsewhere
            ro=secret                   | ro               | rw=work ro=work/planted       | ro=work/planted
            rw=in/a                     | rw               | ro=in cow=in                  | rw=in
            cow=in/a                    | cow              | ro=in                         | rw=in
            rootfs=in/a                 | rootfs           | rootfs=in2                    | ro=in
            rootfs=work/job             | rw               | rw=work rootfs=work           | rootfs=work
            image=oci:in/out            | image            | image=* ro=in                 | image=oci:secret
            image=oci:in:b              | image            | image=oci:in:a                | image=oci:current
            image=oci-archive:work/a    | rw               | rw=work                       | ro=work
            network-log=in/log          | network-log      | network=filtered ro=in        | network-log=in
            network-log=work/log        | rw               | network-log=work rw=work      | network-log=work/log
            cgroup=in2                  | cgroup           | cgroup=in                     | cgroup=.
            """)
    void whatIsNotGrantedIsRefused(String policy, String key, String refusing, String allowing) throws Exception {
        assertThatThrownBy(() -> admitted(policy, refusing))
                .isInstanceOfSatisfying(
                        CeilingException.class, e -> assertThat(e.key()).contains(key))
                .hasMessageContaining("/etc/ceiling0.toml");

        SandboxPolicy admitted = admitted(policy, allowing);
        assertThat(Written.bounds(base, allowing).judge(admitted))
                .as("judged again, as for exec")
                .isEqualTo(admitted);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            timeout=1m30s memory=1G processes=9 cpus=1 |                       | timeout=90s memory=1G processes=9 cpus=1
            timeout=10s memory=1G                  | memory=5M                 | timeout=10s memory=5M
            grace=1s cow-size=5M                   |                           | grace=1s cow-size=5M
            grace=1m cow-size=5G                   |                           |
            ro=in rw=work network=host image=a fake-root=true keep-env=A allow-syscalls=debug isolation=auto | |
            deny-syscalls=ptrace new-session=true require-cgroup=true | deny-syscalls=kill | deny-syscalls=kill,ptrace new-session=true require-cgroup=true
            allow-host=*.a.test deny-host=x.a.test | allow-host=*.a.test       | allow-host=*.a.test deny-host=x.a.test
            deny-host=x.a.test                     |                           |
            network=host connect-ports=443         | network=host              | network=host connect-ports=443
            image=a pull=always | image=a | image=a
            image=a pull=never                     | image=a                   | image=a pull=never
            label=site=a label=zone=b              | label=site=x label=job=1  | label=site=a label=zone=b label=job=1
            env=A=1 env=B=1 hostname=h user=7 chdir=/tmp no-proc=true | env=A=2 | env=A=2 env=B=1 hostname=h user=7 chdir=/tmp no-proc=true
            host-user=33 cgroup=current            |                           | host-user=33 cgroup=in
            ro=in                                  | ro=current/a:/a           | ro=in/a:/a
            """)
    void aPolicyGetsTheLimitsAndNoneOfTheGrants(String ceiling, String policy, String expected) throws Exception {
        assertThat(admitted(policy, ceiling)).isEqualTo(Written.policy(base, expected));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            memory=1G                                  |
            cpus=0                                     |
            host-user=33                               |
            cgroup=in                                  |
            new-session=true                           |
            require-cgroup=true                        |
            deny-syscalls=kill                         |
            deny-host=a.test                           | network=filtered
            network=host connect-ports=443             | network=host
            """)
    void aSandboxThatLacksWhatIsImposedIsPastTheCeiling(String ceiling, String policy) {
        assertThatThrownBy(() -> Written.bounds(base, ceiling).judge(Written.policy(base, policy)))
                .isInstanceOf(CeilingException.class)
                .hasMessageContaining("ceiling0.toml, line");
    }

    @Test
    void aRefusalNamesWhatWasAskedAndTheLine() {
        assertThatThrownBy(() -> admitted("memory=2g", "timeout=1s memory=512m"))
                .hasMessageStartingWith(
                        "the ceiling refuses memory 2G: /etc/ceiling0.toml, line 2, has memory = \"512m\"; ");
        assertThatThrownBy(() -> admitted("ro=in/out", "ro=in ro=in2"))
                .hasMessageContainingAll(
                        base + "/in/out, which leads to " + base + "/secret", "ro = [\"in\", \"in2\"]");
    }

    @Test
    void aDigestBesideAGrantedTagIsAnotherImage() throws Exception {
        assertThatThrownBy(() -> admitted("image=a:1" + DIGEST, "image=a:1")).isInstanceOf(CeilingException.class);

        assertThat(admitted("image=a:2" + DIGEST, "image=a:1" + DIGEST).image()).isPresent();
    }

    @Test
    void aSocketIsNotGrantedByItsReadOnlyFolder() throws Exception {
        try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            server.bind(UnixDomainSocketAddress.of(base.resolve("in/socket")));

            assertThatThrownBy(() -> admitted("ro=in/socket", "ro=in")).hasMessageContaining("is a socket");
            assertThat(admitted("ro=in/socket", "ro=in/socket").mounts()).hasSize(1);
            assertThat(admitted("ro=in/socket", "rw=in").mounts()).hasSize(1);
        }
    }

    @Test
    void noSandboxCanWriteTheCeilingOrTheWayToIt() throws Exception {
        Ceiling.Entry all = Ceiling.Entry.of("rw", ".", OptionalInt.of(1));
        Bounds bounds = new Bounds(List.of(Ceiling.of(base + "/work/planted/ceiling.toml", base, List.of(all))));

        for (String policy : List.of("rw=.:/w", "rw=work", "rw=secret", "rw=secret/ceiling.toml")) {
            assertThatThrownBy(() -> bounds.judge(Written.policy(base, policy)))
                    .hasMessageContaining("the ceiling itself");
        }
        assertThat(bounds.judge(Written.policy(base, "rw=work/job ro=secret")).mounts())
                .hasSize(2);
    }

    @Test
    void aLabelTooManyIsARefusal() {
        String labels =
                IntStream.range(0, 32).mapToObj(i -> "label=k" + i + "=v").collect(Collectors.joining(" "));

        assertThatThrownBy(() -> admitted(labels, "label=site=a"))
                .isInstanceOf(CeilingException.class)
                .hasMessageContaining("line 1, has label");
    }

    @Test
    void aCommandCannotKeepAVariableThatAPolicyCouldNot() throws Exception {
        Command command = Command.builder("env").keepEnv("TOKEN").build();

        assertThatThrownBy(() -> Written.bounds(base, "memory=1G").judge(command))
                .hasMessageContaining("keep-env TOKEN");
        Written.bounds(base, "keep-env=TOKEN").judge(command);
    }

    @Test
    void twoCeilingsBothBind() throws Exception {
        String[] both = {
            "memory=1G timeout=1s cpus=0-2 ro=in ro=in2 max-sandboxes=3",
            "memory=5M timeout=9s cpus=1-5 ro=in max-sandboxes=7"
        };

        assertThat(admitted("ro=in", both)).isEqualTo(Written.policy(base, "ro=in memory=5M timeout=1s cpus=1-2"));
        assertThat(Written.bounds(base, both).caps().sandboxes()).isEqualTo(3);
        assertThatThrownBy(() -> admitted("ro=in2", both)).hasMessageContaining("ceiling1.toml");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            memory=1G memory=2G            | line 2: memory takes one value
            timeout=1s memory=lots         | line 2: memory
            memory=                        | line 1: memory
            max-sandboxes=0                | line 1: max-sandboxes: expected a whole number from 1
            queue-timeout=5                | line 1: queue-timeout
            ro=in hide=/in/a               | line 2: hide bounds nothing
            allow-host=a.test network=none | line 2: network is none
            keep-env=A*B                   | line 1: keep-env
            image=oci:in/*                 | line 1: image: a * is for registries
            image=r.test/a*                | line 1: image
            later-key=1                    | line 1: later-key bounds nothing
            """)
    void anEntryWithNoMeaningRefusesAllLaunches(String ceiling, String message) {
        assertThatThrownBy(() -> Written.bounds(base, ceiling))
                .isInstanceOfSatisfying(
                        CeilingException.class, e -> assertThat(e.key()).isEmpty())
                .hasMessageContaining("/etc/ceiling0.toml, " + message);
    }

    /** A new option that no clause knows would be open to every policy. */
    @Test
    void onlyOptionsThatGrantNothingAreLeftOut() {
        List<String> leftOut = new ArrayList<>();
        for (String key : Ceiling.keys()) {
            try {
                Written.bounds(base, key + "=");
            } catch (CeilingException e) {
                if (e.getMessage().contains("bounds nothing")) {
                    leftOut.add(key);
                }
            }
        }
        assertThat(leftOut).containsExactlyInAnyOrder("hide", "protect", "tmpfs", "own-gateway");
    }

    private SandboxPolicy admitted(String policy, String... ceilings) throws SandboxException {
        Bounds bounds = Written.bounds(base, ceilings);
        return bounds.judge(bounds.fill(Written.policy(base, policy)));
    }
}
