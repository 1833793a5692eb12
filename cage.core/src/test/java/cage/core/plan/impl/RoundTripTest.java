package cage.core.plan.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Network;
import cage.api.Redirect;
import cage.api.SandboxPolicy;
import cage.api.Terminal;
import cage.core.host.Architecture;
import cage.core.host.Host;
import cage.core.host.IdRanges;
import cage.core.seccomp.impl.FilterSpec;
import cage.core.seccomp.impl.Metering;
import cage.core.seccomp.impl.PidScope;
import cage.core.seccomp.impl.RenameHelp;
import cage.core.seccomp.impl.RootHelp;
import cage.core.seccomp.impl.SyscallFilter;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Protocol;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.UniqueElements;
import net.jqwik.api.lifecycle.BeforeContainer;

/** What Java writes is what the init's decoder reads, field by field. */
class RoundTripTest {
    private static final Path PRINTER = Path.of("target/print-frames");
    private static final Path FRAMES = Path.of("target/frames");
    private static final long LONGEST_TIME = 1L << 62;

    @BeforeContainer
    static void compileTheDecoder() throws Exception {
        output(new ProcessBuilder(("gcc -Wall -Wextra -Werror -iquote src/main/c -o " + PRINTER
                        + " src/test/c/print-frames.c src/main/c/plan.c src/main/c/sys/wire.c")
                .split(" ")));
    }

    @Property(seed = "1", tries = 60, edgeCases = EdgeCasesMode.NONE)
    void anyPlanArrives(
            @ForAll("texts") @Size(5) List<String> texts,
            @ForAll @Size(9) List<@LongRange(min = 1 << 20) Long> limits,
            @ForAll @Size(4) List<@IntRange(min = 16, max = 60_000) Integer> numbers,
            @ForAll @Size(max = 4) @UniqueElements List<@IntRange(min = 1, max = 65_535) Integer> ports,
            @ForAll @Size(6) List<Boolean> switches)
            throws Exception {
        boolean root = switches.get(0);
        boolean announce = switches.get(1);
        boolean session = switches.get(2);
        boolean init = switches.get(3);
        boolean connect = switches.get(4);
        boolean bind = switches.get(5);
        Network network = connect
                ? Network.host()
                        .connectOnly(ports.stream().mapToInt(port -> port).toArray())
                : Network.none();
        SandboxPolicy policy = SandboxPolicy.builder()
                .user(numbers.get(0), numbers.get(1))
                .hostname("host" + numbers.get(2))
                .directory("/d" + texts.get(0))
                .env("VALUE", texts.get(1))
                .readOnly("/s" + texts.get(2), "/t" + texts.get(3))
                .tmpfs("/space", limits.get(8))
                .cgroup("/c" + texts.get(4))
                .network(bind ? (connect ? network : Network.host()).bindOnly(numbers.get(2)) : network)
                .newSession(session)
                .pidNamespace(init)
                .denySyscalls("mkdirat")
                .timeout(Duration.ofNanos(limits.get(0)))
                .grace(Duration.ofNanos(limits.get(1)))
                .cpuTime(Duration.ofNanos(limits.get(2)))
                .memory(limits.get(3))
                .maxOutput(limits.get(4))
                .cowSize(limits.get(5))
                .fileSize(limits.get(6))
                .stack(limits.get(7))
                .processes(numbers.get(2))
                .openFiles(numbers.get(3))
                .cpus(0, 2, 9)
                .build();
        IdRanges ids = IdRanges.parse("0 0 4294967295\n");
        Architecture architecture = Architecture.X86_64;
        SandboxPlan plan = new SandboxPlan(
                policy,
                new Host(architecture, 1, root ? 0 : 501, root ? 0 : 502, ids, ids, true),
                Confinement.of(policy),
                DefaultRoot::current,
                Optional.empty(),
                false,
                new byte[0]);

        Lines expected = new Lines()
                .add(
                        "plan.flags",
                        flag(root, Protocol.PLAN_ROOT_CALLER)
                                | flag(announce, Protocol.PLAN_ANNOUNCE_READY)
                                | flag(session, Protocol.PLAN_NEW_SESSION)
                                | flag(!session, Protocol.PLAN_MAY_SHARE_GROUP)
                                | flag(init, Protocol.PLAN_PID_NAMESPACE)
                                | flag(connect, Protocol.PLAN_LIMIT_CONNECT)
                                | flag(bind, Protocol.PLAN_LIMIT_BIND)
                                | flag(!connect && !bind, Protocol.PLAN_OWN_NETWORK))
                .add("plan.uid", numbers.get(0))
                .add("plan.gid", numbers.get(1))
                .add("plan.uid_map", plan.identity().uidMap())
                .add("plan.gid_map", plan.identity().gidMap())
                .add("plan.bind_uid_map", plan.identity().bindUidMap())
                .add("plan.bind_gid_map", plan.identity().bindGidMap())
                .add("plan.hostname", "host" + numbers.get(2))
                .add("plan.directory", "/d" + texts.get(0))
                .add("plan.cgroup_parent", "/c" + texts.get(4))
                .add("plan.layer_folder", "/layers")
                .add("plan.private_folder", "")
                .add("plan.supervised_calls", "");
        for (boolean scoped : List.of(true, false)) {
            FilterSpec spec = new FilterSpec(
                    architecture,
                    Set.of(),
                    init ? PidScope.SANDBOX : PidScope.HOST,
                    !session,
                    scoped,
                    root,
                    false,
                    connect || bind,
                    false,
                    policy.memory().isPresent(),
                    true,
                    false,
                    policy.user());
            expected.add(
                    scoped ? "plan.filter_with_scopes" : "plan.filter_without_scopes", SyscallFilter.compile(spec));
        }
        expected.add(
                        "plan.extra_filter",
                        SyscallFilter.ofCommand(
                                architecture, Set.of("mkdirat"), Metering.NONE, RenameHelp.OFF, RootHelp.OFF, false))
                .add("plan.traced_filter", new byte[0])
                .add("plan.cpus", new byte[] {0b101, 0b10})
                .add("plan.limits.timeout", Math.min(limits.get(0), LONGEST_TIME))
                .add("plan.limits.grace", Math.min(limits.get(1), LONGEST_TIME))
                .add("plan.limits.cpu_time", Math.min(limits.get(2), LONGEST_TIME))
                .add("plan.limits.memory", limits.get(3))
                .add("plan.limits.processes", numbers.get(2))
                .add("plan.limits.output", limits.get(4))
                .add("plan.limits.layer_size", limits.get(5))
                .add("plan.limits.default_processes", 0);
        Environment.of(policy, Map.of(), Map.of()).forEach(variable -> expected.add("plan.environment", variable));
        policy.network().connectPorts().orElse(List.of()).forEach(port -> expected.add("connect", port));
        policy.network().bindPorts().orElse(List.of()).forEach(port -> expected.add("bind", port));
        expected.add("resource 1", limits.get(6))
                .add("resource 3", limits.get(7))
                .add("resource 4", 0)
                .add("resource 7", numbers.get(3));
        for (MountEntry mount : plan.mounts()) {
            expected.add("mount.kind", mount.kind())
                    .add("mount.flags", mount.flags())
                    .add(
                            "mount.source",
                            mount.host() == null
                                    ? mount.text().getBytes(UTF_8)
                                    : mount.host().toBytes())
                    .add("mount.target", mount.target())
                    .add("mount.size", mount.number());
        }

        assertThat(decoded(List.of(plan.toFrame(Path.of("/layers"), announce).toBuffer())))
                .containsAll(new Lines()
                        .add("plan.environment", "VALUE=" + texts.get(1))
                        .add("mount.source", "/s" + texts.get(2))
                        .add("mount.target", "/t" + texts.get(3))
                        .add("mount.size", limits.get(8))
                        .all)
                .filteredOn(line -> !line.startsWith("plan.cgroup_name=" + Lines.hex("cage-sandbox-")))
                .containsExactlyElementsOf(expected.all);
    }

    @Property(seed = "2", tries = 60, edgeCases = EdgeCasesMode.NONE)
    void anyCommandArrives(
            @ForAll("texts") @Size(min = 3, max = 8) List<String> texts,
            @ForAll @Size(max = 50) byte[] input,
            @ForAll @Size(3) List<@IntRange(min = 1, max = 65_535) Integer> numbers,
            @ForAll @LongRange(min = 1) long nanos,
            @ForAll @Size(4) List<Boolean> switches)
            throws Exception {
        boolean limited = switches.get(3);
        boolean tied = switches.get(0);
        boolean capture = switches.get(1);
        boolean terminal = switches.get(2);
        List<String> arguments = new ArrayList<>(List.of("program"));
        arguments.addAll(texts);
        Command.Builder command = Command.builder(arguments)
                .env("TERM", texts.get(0))
                .directory("/d" + texts.get(1))
                .stdin(input)
                .captureLimit(numbers.get(0))
                .timeout(Duration.ofNanos(nanos));
        if (limited) {
            command.cpuTime(Duration.ofNanos(nanos)).memory(numbers.get(1)).maxOutput(numbers.get(2));
        }
        if (terminal) {
            command.terminal(Terminal.of(numbers.get(1), numbers.get(2)));
        } else {
            command.stderr(Redirect.to("/log"));
        }
        Description description = new Description(
                "backend",
                1,
                texts.get(2),
                texts,
                Map.of(),
                true,
                List.of(),
                false,
                new Description.Reach(List.of(), true));
        int pipe = capture ? Protocol.STREAM_CAPTURED : Protocol.STREAM_PIPE;

        Lines expected = input.length > 0 ? new Lines().add("input", input) : new Lines();
        expected.add(
                        "command.flags",
                        flag(tied, Protocol.COMMAND_TIED)
                                | flag(terminal, Protocol.COMMAND_TERMINAL)
                                | flag(limited, Protocol.COMMAND_LIMITED))
                .add("command.streams[0]", Protocol.STREAM_BYTES)
                .add("command.streams[1]", pipe)
                .add("command.streams[2]", terminal ? pipe : Protocol.STREAM_EMPTIED_FILE)
                .add("command.capture_limit", capture ? numbers.get(0) : Integer.toUnsignedLong(Protocol.NO_CAPTURE))
                .add("command.columns", terminal ? numbers.get(1) : 0)
                .add("command.rows", terminal ? numbers.get(2) : 0)
                .add("command.timeout", Math.min(nanos, LONGEST_TIME))
                .add("command.name_address", "name")
                .add("command.info_address", "info")
                .add("command.description", description.toBytes())
                .add("command.directory", "/d" + texts.get(1));
        arguments.forEach(argument -> expected.add("command.arguments", argument));
        expected.add("command.environment", "TERM=" + texts.get(0));
        if (limited) {
            Architecture architecture = Host.current().architecture();
            expected.add("command.cpu_time", Math.min(nanos, LONGEST_TIME))
                    .add("command.memory", numbers.get(1))
                    .add("command.output", numbers.get(2))
                    .add("command.filter", SyscallFilter.ofBudget(architecture, true, false))
                    .add("command.traced_filter", SyscallFilter.ofBudget(architecture, true, true));
        }

        assertThat(decoded(new CommandPlan(command.build(), SandboxPolicy.defaults(), capture)
                        .toFrames("name", "info", description.toBytes(), tied)))
                .containsExactlyElementsOf(expected.all);
    }

    /** Any characters but NUL, halves of a pair, and the slash, which a path would lose. */
    @Provide
    Arbitrary<List<String>> texts() {
        return Arbitraries.strings()
                .withCharRange('\1', '.')
                .withCharRange('0', '\177')
                .withCharRange('\200', '\ud7ff')
                .ofMaxLength(12)
                .list();
    }

    private static int flag(boolean set, int flag) {
        return set ? flag : 0;
    }

    private static List<String> decoded(List<ByteBuffer> frames) throws Exception {
        try (FileChannel file = FileChannel.open(Files.write(FRAMES, new byte[0]), StandardOpenOption.WRITE)) {
            file.write(frames.toArray(ByteBuffer[]::new));
        }
        return output(new ProcessBuilder(PRINTER.toString()).redirectInput(FRAMES.toFile()));
    }

    private static List<String> output(ProcessBuilder builder) throws Exception {
        Process process = builder.redirectErrorStream(true).start();
        List<String> lines = process.inputReader().lines().toList();
        assertThat(process.waitFor()).as("%s", lines).isZero();
        return lines;
    }

    /** Lines as {@code print-frames.c} prints them. */
    private static final class Lines {
        final List<String> all = new ArrayList<>();

        static String hex(String text) {
            return HexFormat.of().formatHex(text.getBytes(UTF_8));
        }

        Lines add(String field, long number) {
            all.add(field + "=" + number);
            return this;
        }

        Lines add(String field, byte[] bytes) {
            all.add(field + "=" + HexFormat.of().formatHex(bytes));
            return this;
        }

        Lines add(String field, String text) {
            return add(field, text.getBytes(UTF_8));
        }
    }
}
