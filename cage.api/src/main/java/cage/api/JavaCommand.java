package cage.api;

import cage.api.classpath.impl.JavaCode;
import cage.api.classpath.impl.JdkFiles;
import cage.api.classpath.impl.LoadedCode;
import cage.api.classpath.impl.ShownFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs a main class in a sandbox, on the caller's own JDK and its class path or module path.
 *
 * <pre>{@code
 * JavaCommand extractor = JavaCommand.of(Extractor.class);
 * RunResult result = launcher.run(extractor.addTo(policy), extractor.command("--text").stdin(pdf).build());
 * }</pre>
 *
 * <p>The sandbox can read every jar and folder of that path, with the resources in them. It gets none of this JVM's
 * options, system properties, agents or variables. Making one reads the file system, so make it once and share it.
 */
public final class JavaCommand {
    private final List<String> words;
    private final List<Mount> mounts;
    private final boolean keepsPaths;

    private JavaCommand(List<String> words, List<Mount> mounts, boolean keepsPaths) {
        this.keepsPaths = keepsPaths;
        this.words = List.copyOf(words);
        this.mounts = List.copyOf(mounts);
    }

    /** Returns the command for a main class, with the defaults. See {@link Builder#build()}. */
    public static JavaCommand of(Class<?> mainClass) throws IOException {
        return builder(mainClass).build();
    }

    /** Returns a builder for a main class, on the path that the class was loaded from. It does not initialize it. */
    public static Builder builder(Class<?> mainClass) {
        return new Builder((wanted, keepPaths) -> LoadedCode.of(mainClass, wanted, keepPaths));
    }

    /**
     * Returns a builder for a main class on a class path of your choice, which this JVM need not have loaded.
     *
     * @param mainClass a binary name, as {@link Class#getName()} gives it
     * @param classPath jars, folders, and paths that end in {@code *} for every jar in a folder. A folder is shown whole.
     *     The {@code Class-Path} of a jar's manifest is followed.
     */
    public static Builder builder(String mainClass, List<Path> classPath) {
        if (!Checks.text("a main class", mainClass).matches("[^-@./;\\[][^./;\\[]*(\\.[^./;\\[]+)*")) {
            throw new IllegalArgumentException("not the name of a class: " + Text.quoted(mainClass));
        }
        List<Path> entries = List.copyOf(classPath);
        entries.forEach(HostPath::of);
        return new Builder((wanted, keepPaths) -> JavaCode.on(entries, mainClass, wanted, keepPaths));
    }

    /** Returns a builder of the command that starts the main class with these arguments. */
    public Command.Builder command(String... arguments) {
        return command(List.of(arguments));
    }

    /** See {@link #command(String...)}. */
    public Command.Builder command(List<String> arguments) {
        List<String> all = new ArrayList<>(words);
        all.addAll(arguments);
        return Command.builder(all);
    }

    /** Returns the read-only binds that the command needs. */
    public List<Mount> mounts() {
        return mounts;
    }

    /**
     * Returns a policy with those of {@link #mounts()} added that it lacks.
     *
     * @throws IllegalArgumentException if the policy has another mount at one of their targets, or names Landlock
     *     isolation while this command does not {@linkplain Builder#keepPaths keep its paths}
     */
    public SandboxPolicy addTo(SandboxPolicy policy) {
        if (!keepsPaths && policy.isolation().equals(Optional.of(Isolation.landlock()))) {
            throw new IllegalArgumentException("landlock isolation cannot show the class path beneath /java: build the"
                    + " JavaCommand with keepPaths(true)");
        }
        SandboxPolicy.Builder builder = policy.toBuilder();
        Set<Mount> present = Set.copyOf(policy.mounts());
        for (Mount mount : mounts) {
            if (!present.contains(mount)) {
                builder.bind(mount.kind(), mount.source().orElseThrow(), mount.target());
            }
        }
        return builder.build();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JavaCommand that && words.equals(that.words) && mounts.equals(that.mounts);
    }

    @Override
    public int hashCode() {
        return Objects.hash(words, mounts);
    }

    @Override
    public String toString() {
        return Text.printable("JavaCommand" + words);
    }

    private interface Search {
        JavaCode find(Predicate<Path> wanted, boolean keepPaths) throws IOException;
    }

    /** Builds one. A method refuses a bad value at once with an {@link IllegalArgumentException}. */
    public static final class Builder {
        private static final Set<String> PATH_OPTIONS =
                Set.of("-cp", "-classpath", "--class-path", "-p", "--module-path", "-m", "--module", "-jar");

        private final Search search;
        private final List<String> options = new ArrayList<>();
        private Predicate<Path> wanted = entry -> true;
        private @Nullable Path jdk;
        private boolean keepPaths = defaultNeedsOwnPaths();

        private Builder(Search search) {
            this.search = search;
        }

        /** Adds options of the sandbox's JVM, such as {@code -Xss4m} or {@code -Dkey=value}. A path is one inside. */
        public Builder jvmOptions(String... more) {
            for (String option : more) {
                String name = Checks.variableValue("a JVM option", option).split("=", 2)[0];
                if (PATH_OPTIONS.contains(name)) {
                    throw new IllegalArgumentException("the option " + name + " would replace the path or the main"
                            + " class: give them to JavaCommand.builder(mainClass, classPath)");
                }
            }
            options.addAll(List.of(more));
            return this;
        }

        /**
         * Leaves out the jars and folders that match, such as a folder of settings. The test gets each one's real path.
         * The jars inside a Spring Boot jar cannot be left out.
         */
        public Builder without(Predicate<Path> unwanted) {
            wanted = wanted.and(unwanted.negate());
            return this;
        }

        /** Takes the JDK or JRE in this folder in place of the caller's. */
        public Builder jdk(Path home) {
            jdk = HostPath.of(home).toPath();
            return this;
        }

        /**
         * Sets whether the jars and folders keep their paths inside, which {@linkplain Isolation#landlock() Landlock
         * isolation} needs and every isolation can do. Otherwise they lie beneath {@code /java}. By default they keep
         * them if the system property {@code cage.isolation} is {@code landlock} or {@code auto}.
         */
        public Builder keepPaths(boolean keep) {
            keepPaths = keep;
            return this;
        }

        /**
         * Finds the JDK and the code, and returns the command.
         *
         * @throws SandboxException if the main class is in no file that a sandbox can be shown, as for a class of an OSGi
         *     bundle, or the JDK has no {@code bin/java}. The message gives the remedy.
         */
        public JavaCommand build() throws IOException {
            JdkFiles runtime = jdk == null ? JdkFiles.ofCaller() : JdkFiles.in(jdk);
            JavaCode code = search.find(wanted, keepPaths);

            List<ShownFile> binds = new ArrayList<>(runtime.files());
            binds.addAll(code.files());
            if (binds.size() > ShownFile.MOST) {
                throw new SandboxException(
                        "the JDK and the class path need " + binds.size() + " binds, and " + ShownFile.MOST
                                + " is the most: leave out jars with without(...), or pack the classes into a jar");
            }
            List<String> line = new ArrayList<>(List.of(runtime.program()));
            line.addAll(options);
            line.addAll(code.arguments());
            return new JavaCommand(line, binds.stream().map(this::readOnly).toList(), keepPaths);
        }

        /** A target that is the host's own path leads to the source there too, if only through a link. */
        private Mount readOnly(ShownFile file) {
            HostPath source = keepPaths
                    ? HostPath.of(Checks.sandboxPath("a mount target", file.target()))
                    : HostPath.of(file.source());
            return new Mount(Mount.Kind.READ_ONLY, source, file.target(), OptionalLong.empty());
        }

        /** A bad value is left for the launch to refuse. */
        private static boolean defaultNeedsOwnPaths() {
            String name = System.getProperty("cage.isolation", "").strip();
            return name.equalsIgnoreCase(Isolation.landlock().name())
                    || name.equalsIgnoreCase(Isolation.auto().name());
        }
    }
}
