package cage.api;

import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What runs in a sandbox: a program with its arguments, environment, directory and streams.
 *
 * <p>No shell is involved, and text arrives exactly, as UTF-8, under any locale. A program name without a slash is
 * looked up on the sandbox's {@code PATH}, inside the sandbox. Each getter returns what the {@link Builder} method of
 * the same name set.
 */
public final class Command {
    /** How much of each output {@code run} keeps unless told otherwise: 16 MiB. */
    public static final int DEFAULT_CAPTURE_LIMIT = 16 << 20;

    /** A private copy that nothing changes. */
    private final Builder values;

    private Command(Builder values) {
        this.values = values;
    }

    /** Returns a command with the defaults: three pipes, and the policy's environment and directory. */
    public static Command of(String... arguments) {
        return builder(arguments).build();
    }

    /** See {@link #of(String...)}. */
    public static Command of(List<String> arguments) {
        return builder(arguments).build();
    }

    /** Returns a builder for a program and its arguments. */
    public static Builder builder(String... arguments) {
        return builder(Arrays.asList(arguments));
    }

    /** See {@link #builder(String...)}. */
    public static Builder builder(List<String> arguments) {
        return new Builder().arguments(arguments);
    }

    /**
     * Returns the command that {@code docker run IMAGE ARGUMENTS} would run: the entry point of the policy's image with
     * these arguments, or with the image's own if there are none. Any other command passes the entry point by. Without
     * an image, the arguments are the whole command.
     */
    public static Command entrypoint(String... arguments) {
        Builder builder = new Builder();
        builder.usesEntrypoint = true;
        return builder.words(List.of(arguments)).build();
    }

    /**
     * Returns the command that a process builder would start now.
     *
     * <ul>
     *   <li>The arguments and redirects are the same, {@code redirectErrorStream} included. No path among the
     *       arguments is translated.
     *   <li>Of the variables, it has those that were put into {@link ProcessBuilder#environment()}, and none that is
     *       there because the JVM has it. {@link Builder#keepEnv} passes on one of those.
     *   <li>The builder's directory becomes the {@linkplain Builder#hostDirectory host directory}. If it has none, the
     *       command {@linkplain #prefersCallersDirectory() prefers the JVM's}.
     * </ul>
     *
     * @throws IllegalArgumentException if the builder names no program, or holds text that cannot reach one
     */
    public static Command from(ProcessBuilder process) {
        Builder builder = builder(process.command())
                .stdin(ProcessBuilders.convert(process.redirectInput()))
                .stdout(ProcessBuilders.convert(process.redirectOutput()))
                .stderr(
                        process.redirectErrorStream()
                                ? Redirect.stdout()
                                : ProcessBuilders.convert(process.redirectError()));
        ProcessBuilders.variablesSet(process).forEach(builder::env);
        File directory = process.directory();
        builder.prefersCallersDirectory = directory == null;
        if (directory != null) {
            builder.hostDirectory = HostPath.of(directory.getPath().isEmpty() ? "." : directory.getPath());
        }
        return builder.build();
    }

    /** Returns a builder that starts from this command. */
    public Builder toBuilder() {
        return new Builder(values);
    }

    /** Returns the program and its arguments, or only the arguments if it {@link #usesEntrypoint()}. */
    public List<String> arguments() {
        return values.arguments;
    }

    /** Returns whether it was made by {@link #entrypoint}. */
    public boolean usesEntrypoint() {
        return values.usesEntrypoint;
    }

    /** Returns the variables that are set on top of the policy's. */
    public Map<String, String> env() {
        return Collections.unmodifiableMap(values.env);
    }

    /** Returns the names of the caller's variables that are passed on. */
    public Set<String> keepEnv() {
        return Collections.unmodifiableSet(values.keepEnv);
    }

    /** Returns the working directory, or empty for the policy's. */
    public Optional<String> directory() {
        return Optional.ofNullable(values.directory);
    }

    /** Returns the working directory, if it was named as the host sees it. */
    public Optional<HostPath> hostDirectory() {
        return Optional.ofNullable(values.hostDirectory);
    }

    /**
     * Returns whether it starts in the JVM's working directory, provided that the sandbox shows that folder and the
     * policy names no directory. That holds for a command {@link #from} a process builder without a directory.
     */
    public boolean prefersCallersDirectory() {
        return values.prefersCallersDirectory;
    }

    /** Returns where stdin comes from. */
    public Redirect stdin() {
        return values.stdin;
    }

    /** Returns where stdout goes. */
    public Redirect stdout() {
        return values.stdout;
    }

    /** Returns where stderr goes. */
    public Redirect stderr() {
        return values.stderr;
    }

    /** Returns the command's own limit on wall time. */
    public Optional<Duration> timeout() {
        return Optional.ofNullable(values.timeout);
    }

    /** Returns the command's own limit on CPU time. */
    public Optional<Duration> cpuTime() {
        return Optional.ofNullable(values.cpuTime);
    }

    /** Returns the command's own limit on memory, in bytes. */
    public OptionalLong memory() {
        return values.memory;
    }

    /** Returns the command's own limit on its output, in bytes. */
    public OptionalLong maxOutput() {
        return values.maxOutput;
    }

    /** Returns how many bytes of each output {@code run} keeps. */
    public int captureLimit() {
        return values.captureLimit.orElse(DEFAULT_CAPTURE_LIMIT);
    }

    /** Returns whether the caller set the capture limit, so that output may be cut without counting as lost. */
    public boolean hasCaptureLimit() {
        return values.captureLimit.isPresent();
    }

    /** Returns whether {@code run} keeps the last bytes of each output, and not the first. */
    public boolean capturesTail() {
        return values.capturesTail;
    }

    /** Returns the size of the command's own terminal, if it gets one. */
    public Optional<Terminal> terminal() {
        return Optional.ofNullable(values.terminal);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Command that && values.fields().equals(that.values.fields());
    }

    @Override
    public int hashCode() {
        return values.fields().hashCode();
    }

    /** Returns the arguments, and the variables by name only. */
    @Override
    public String toString() {
        String variables = values.env.isEmpty() ? "" : " with " + values.env.keySet();
        return Text.printable((usesEntrypoint() ? "Command.entrypoint" : "Command") + values.arguments + variables);
    }

    /** Builds a command. A method refuses a bad value at once with an {@link IllegalArgumentException}. */
    public static final class Builder {
        private final Map<String, String> env = new LinkedHashMap<>();
        private final Set<String> keepEnv = new LinkedHashSet<>();
        private List<String> arguments = List.of();
        private boolean usesEntrypoint;
        private @Nullable String directory;
        private @Nullable HostPath hostDirectory;
        private boolean prefersCallersDirectory;
        private Redirect stdin = Redirect.pipe();
        private Redirect stdout = Redirect.pipe();
        private Redirect stderr = Redirect.pipe();
        private @Nullable Duration timeout;
        private @Nullable Duration cpuTime;
        private OptionalLong memory = OptionalLong.empty();
        private OptionalLong maxOutput = OptionalLong.empty();
        private OptionalInt captureLimit = OptionalInt.empty();
        private boolean capturesTail;
        private @Nullable Terminal terminal;

        private Builder() {}

        private Builder(Builder from) {
            env.putAll(from.env);
            keepEnv.addAll(from.keepEnv);
            arguments = from.arguments;
            usesEntrypoint = from.usesEntrypoint;
            directory = from.directory;
            hostDirectory = from.hostDirectory;
            prefersCallersDirectory = from.prefersCallersDirectory;
            stdin = from.stdin;
            stdout = from.stdout;
            stderr = from.stderr;
            timeout = from.timeout;
            cpuTime = from.cpuTime;
            memory = from.memory;
            maxOutput = from.maxOutput;
            captureLimit = from.captureLimit;
            capturesTail = from.capturesTail;
            terminal = from.terminal;
        }

        private List<?> fields() {
            return Arrays.asList(
                    env,
                    keepEnv,
                    arguments,
                    usesEntrypoint,
                    directory,
                    hostDirectory,
                    prefersCallersDirectory,
                    stdin,
                    stdout,
                    stderr,
                    timeout,
                    cpuTime,
                    memory,
                    maxOutput,
                    captureLimit,
                    capturesTail,
                    terminal);
        }

        /** Replaces the program and its arguments. No entry point comes before them. */
        public Builder arguments(List<String> words) {
            List<String> copy = List.copyOf(words);
            if (copy.isEmpty() || copy.get(0).isEmpty()) {
                throw new IllegalArgumentException("a command needs the name of a program");
            }
            words(copy);
            usesEntrypoint = false;
            return this;
        }

        private Builder words(List<String> words) {
            for (int i = 0; i < words.size(); i++) {
                Checks.text("argument " + i, words.get(i));
            }
            arguments = words;
            return this;
        }

        /** Sets a variable, on top of the policy's. */
        public Builder env(String name, String value) {
            env.put(Checks.variableName(name), Checks.variableValue(name, value));
            keepEnv.remove(name);
            return this;
        }

        /** Passes on the caller's variable of this name, if the caller has it. */
        public Builder keepEnv(String name) {
            keepEnv.add(Checks.variableName(name));
            env.remove(name);
            return this;
        }

        /** Sets the working directory, an absolute path inside the sandbox. */
        public Builder directory(String path) {
            directory = Checks.sandboxPath("the working directory", path);
            hostDirectory = null;
            prefersCallersDirectory = false;
            return this;
        }

        /**
         * Sets the working directory to a folder of the host, wherever the policy shows it in the sandbox. The launch
         * fails if the policy does not show it.
         */
        public Builder hostDirectory(Path folder) {
            hostDirectory = HostPath.of(folder);
            directory = null;
            prefersCallersDirectory = false;
            return this;
        }

        /** Sets where stdin comes from. */
        public Builder stdin(Redirect source) {
            stdin = refuse("stdin", source, Redirect.Kind.WRITE, Redirect.Kind.APPEND, Redirect.Kind.STDOUT);
            return this;
        }

        /** Gives stdin these bytes, then end-of-file. */
        public Builder stdin(byte[] content) {
            return stdin(Redirect.bytes(content));
        }

        /** Sets where stdout goes. */
        public Builder stdout(Redirect target) {
            stdout = refuse("stdout", target, Redirect.Kind.READ, Redirect.Kind.BYTES, Redirect.Kind.STDOUT);
            return this;
        }

        /** Sets where stderr goes. {@link Redirect#stdout()} joins it to stdout. */
        public Builder stderr(Redirect target) {
            stderr = refuse("stderr", target, Redirect.Kind.READ, Redirect.Kind.BYTES);
            return this;
        }

        /** Gives the command the JVM's own three streams. */
        public Builder inheritStreams() {
            return stdin(Redirect.inherit()).stdout(Redirect.inherit()).stderr(Redirect.inherit());
        }

        /** Limits this command's wall time. It can tighten the policy's timeout and never loosens it. */
        public Builder timeout(Duration limit) {
            timeout = Checks.positive("timeout", limit);
            return this;
        }

        /**
         * Limits the CPU time of this command and of all that it starts, together. It can tighten the policy's limit
         * and never loosens it.
         *
         * <p>On a main command, this limit and the next two are the sandbox's, as if the policy had them. A further
         * command that passes one is killed with all that it started, and the rest of the sandbox goes on. What it
         * leaves in the background stays under its limits on CPU time and memory.
         */
        public Builder cpuTime(Duration limit) {
            cpuTime = Checks.positive("cpu-time", limit);
            return this;
        }

        /**
         * Limits the memory of this command and of all that it starts, in bytes, as {@link #cpuTime} does its time.
         * A file in a tmpfs counts against a further command only as far as it grows while that holds it open.
         */
        public Builder memory(long bytes) {
            memory = OptionalLong.of(Checks.positive("memory", bytes));
            return this;
        }

        /** Limits stdout and stderr together, in bytes, as {@link #cpuTime} does the time. They are cut at that byte. */
        public Builder maxOutput(long bytes) {
            maxOutput = OptionalLong.of(Checks.positive("max-output", bytes));
            return this;
        }

        /**
         * Sets how many bytes of each output {@code run} keeps, up to 1 GiB. The rest is dropped, and the command goes
         * on and can succeed. Without this call, output past {@link #DEFAULT_CAPTURE_LIMIT} is
         * {@linkplain Outcome#outputLost() lost}.
         */
        public Builder captureLimit(int bytes) {
            captureLimit = OptionalInt.of(Checks.range("captureLimit", bytes, 0, 1 << 30));
            capturesTail = false;
            return this;
        }

        /**
         * Like {@link #captureLimit}, which it replaces, but {@code run} keeps the last bytes of each output: the place
         * of a build's error. {@link RunResult#stdoutDropped()} says how many came before them.
         */
        public Builder captureTail(int bytes) {
            captureLimit = OptionalInt.of(Checks.range("captureTail", bytes, 0, 1 << 30));
            capturesTail = true;
            return this;
        }

        /**
         * Gives the command a terminal and a session of its own, with job control. What comes from stdin is typed into
         * it, and all that it shows goes to stdout. If stdin is an inherited terminal, that one is in raw mode until the
         * command ends; a kill gives cage no chance to restore it, so a program that kills restores it itself.
         */
        public Builder terminal(Terminal size) {
            terminal = Objects.requireNonNull(size, "size");
            return this;
        }

        /** Returns the command. */
        public Command build() {
            return new Command(new Builder(this));
        }

        private static Redirect refuse(String stream, Redirect redirect, Redirect.Kind... unfit) {
            if (List.of(unfit).contains(redirect.kind())) {
                throw new IllegalArgumentException(stream + " cannot be redirected as: " + redirect);
            }
            return redirect;
        }
    }
}
