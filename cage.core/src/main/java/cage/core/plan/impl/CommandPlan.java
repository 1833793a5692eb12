package cage.core.plan.impl;

import cage.api.Command;
import cage.api.HostPath;
import cage.api.Redirect;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Terminal;
import cage.api.Text;
import cage.core.spi.FrameWriter;
import cage.core.spi.StreamSource;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A command, compiled for the init and for the driver that opens its streams. */
public final class CommandPlan {
    private static final int INPUT_CHUNK = 1 << 20;
    private static final List<Redirect.Kind> DIRECT_OUTPUTS =
            List.of(Redirect.Kind.PIPE, Redirect.Kind.DISCARD, Redirect.Kind.STDOUT);
    private static final Command NO_COMMAND = Command.builder("none")
            .stdin(Redirect.discard())
            .stdout(Redirect.discard())
            .stderr(Redirect.discard())
            .build();

    private final Command command;
    private final boolean capture;
    private final List<byte[]> arguments = new ArrayList<>();
    private final List<byte[]> environment;
    private final String directory;
    private final boolean reliesOnInit;
    private final List<Integer> kinds = new ArrayList<>();
    private final List<StreamSource> sources = new ArrayList<>();

    /**
     * Compiles a command.
     *
     * @param given null for a sandbox without a main command
     * @param policy the sandbox's, where this JVM knows it
     * @param capture whether the init sends what would go to a pipe over the channel, as {@code run} wants
     */
    public CommandPlan(@Nullable Command given, @Nullable SandboxPolicy policy, boolean capture) throws IOException {
        command = given == null ? NO_COMMAND : given;
        this.capture = capture;
        if (given != null) {
            for (String argument : given.arguments()) {
                arguments.add(
                        Environment.fitting(argument.getBytes(StandardCharsets.UTF_8), "argument " + arguments.size()));
            }
        }
        if (policy != null) {
            SecretVariables.check(command, policy);
        }
        environment = Environment.of(command);
        directory = directoryOf(command, policy);
        // A sandbox without a main command is there for further ones, also those that are started by name.
        reliesOnInit = given == null
                || isRelayed(given)
                || given.maxOutput().isPresent()
                || (policy != null && policy.maxOutput().isPresent());
        add(command.stdin(), capture ? Protocol.STREAM_NULL : Protocol.STREAM_PIPE);
        add(command.stdout(), capture ? Protocol.STREAM_CAPTURED : Protocol.STREAM_PIPE);
        add(command.stderr(), capture ? Protocol.STREAM_CAPTURED : Protocol.STREAM_PIPE);
    }

    public Command command() {
        return command;
    }

    public boolean isCaptured() {
        return capture;
    }

    /** Returns what the driver must open. */
    public List<StreamSource> sources() {
        return sources;
    }

    /** Returns whether a stream is a file or inherited, which cannot be opened before the command is known. */
    public boolean needsMoreThanPipes() {
        for (StreamSource source : sources) {
            if (source.kind() != StreamSource.Kind.NONE && source.kind() != StreamSource.Kind.PIPE) {
                return true;
            }
        }
        return false;
    }

    /**
     * Returns whether something would be lost if the init were killed: output on its way through it, or the place up
     * to which a shared input has been read.
     */
    public boolean reliesOnInit() {
        return reliesOnInit;
    }

    /** Returns the frames of a main command. */
    public List<ByteBuffer> toFrames(String nameAddress, String infoAddress, byte[] description, boolean tied)
            throws SandboxException {
        return frames(nameAddress, infoAddress, description, tied);
    }

    /** Returns the frames of a further command. */
    public List<ByteBuffer> toFrames() throws SandboxException {
        return frames("", "", new byte[0], true);
    }

    private static boolean isRelayed(Command command) {
        return command.terminal().isPresent()
                || command.stdin().kind().equals(Redirect.Kind.INHERIT)
                || command.stdin().file().isPresent()
                || !DIRECT_OUTPUTS.contains(command.stdout().kind())
                || !DIRECT_OUTPUTS.contains(command.stderr().kind());
    }

    /** Returns "" for the policy's. */
    private static String directoryOf(Command command, @Nullable SandboxPolicy policy) throws SandboxException {
        HostPath folder = command.hostDirectory().orElse(null);
        if (folder == null) {
            if (command.prefersCallersDirectory()
                    && policy != null
                    && policy.directory().isEmpty()) {
                return policy.pathInside(Path.of("")).orElse("");
            }
            return command.directory().orElse("");
        }
        Path path = folder.toPath();
        String subject = "the working directory " + Text.printable(path.toString());
        if (!Files.isDirectory(path)) {
            throw new SandboxException(subject + " is no folder on the host");
        }
        if (policy == null) {
            throw new SandboxException(subject + " is a folder of the host, and a sandbox that was found by name does"
                    + " not tell where it shows that; give the path inside to Command.Builder.directory");
        }
        return policy.pathInside(path)
                .orElseThrow(() -> new SandboxException(subject + " is a folder of the host that the sandbox does not"
                        + " show; add it to the policy with writable, readOnly or copyOnWrite, or give a path inside"
                        + " to Command.Builder.directory"));
    }

    private void add(Redirect redirect, int forPipe) {
        Redirect.Kind kind = redirect.kind();
        int stream = Protocol.STREAM_NULL;
        StreamSource.Kind source = StreamSource.Kind.NONE;
        if (kind.equals(Redirect.Kind.PIPE)) {
            stream = forPipe;
            source = forPipe == Protocol.STREAM_PIPE ? StreamSource.Kind.PIPE : StreamSource.Kind.NONE;
        } else if (kind.equals(Redirect.Kind.INHERIT)) {
            stream = Protocol.STREAM_INHERITED;
            source = StreamSource.Kind.INHERIT;
        } else if (kind.equals(Redirect.Kind.WRITE)) {
            stream = Protocol.STREAM_EMPTIED_FILE;
            source = StreamSource.Kind.WRITE;
        } else if (redirect.file().isPresent()) {
            stream = Protocol.STREAM_FILE;
            source = kind.equals(Redirect.Kind.READ) ? StreamSource.Kind.READ : StreamSource.Kind.APPEND;
        } else if (kind.equals(Redirect.Kind.BYTES)) {
            stream = Protocol.STREAM_BYTES;
        } else if (kind.equals(Redirect.Kind.STDOUT)) {
            stream = Protocol.STREAM_JOINED;
        }
        kinds.add(stream);
        sources.add(new StreamSource(source, redirect.file().orElse(null)));
    }

    private List<ByteBuffer> frames(String nameAddress, String infoAddress, byte[] description, boolean tied)
            throws SandboxException {
        Terminal size = command.terminal().orElse(Terminal.inherit());
        FrameWriter out = new FrameWriter().begin(Protocol.FRAME_COMMAND);
        out.putInt(Protocol.PROTOCOL_MAGIC).putInt(Protocol.MESSAGE_VERSION);
        out.putInt((tied ? Protocol.COMMAND_TIED : 0)
                | (command.terminal().isPresent() ? Protocol.COMMAND_TERMINAL : 0)
                | (CommandLimits.areSet(command) ? Protocol.COMMAND_LIMITED : 0)
                | (Environment.hasFallbackTerm(command) ? Protocol.COMMAND_FALLBACK_FIRST : 0));
        out.putInt(kinds.get(0)).putInt(kinds.get(1)).putInt(kinds.get(2));
        out.putInt(
                !capture
                        ? Protocol.NO_CAPTURE
                        : command.capturesTail() ? Protocol.CAPTURE_ALL : command.captureLimit());
        out.putInt(size.columns().orElse(0)).putInt(size.rows().orElse(0)).putLong(Limits.nanos(command.timeout()));
        out.putText(nameAddress).putText(infoAddress).putBytes(description).putText(directory);
        Environment.write(out, arguments);
        Environment.write(out, environment);
        if (CommandLimits.areSet(command)) {
            CommandLimits.write(out, command);
        }
        if (out.size() > Protocol.LARGEST_FRAME) {
            throw new SandboxException("the arguments and variables are too long: together they pass the kernel's limit"
                    + " (E2BIG); pass them through stdin or a file");
        }

        List<ByteBuffer> frames = new ArrayList<>();
        ByteBuffer input = command.stdin().content();
        while (input.hasRemaining()) {
            int length = Math.min(INPUT_CHUNK, input.remaining());
            frames.add(new FrameWriter()
                    .putInt(Protocol.FRAME_INPUT)
                    .putInt(length)
                    .toBuffer());
            frames.add(input.slice(input.position(), length));
            input.position(input.position() + length);
        }
        frames.add(out.end().toBuffer());
        return frames;
    }
}
