package cage.profile.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Ceiling;
import cage.api.HostPath;
import cage.api.PolicyOption;
import cage.api.ProfileFormat;
import cage.api.SandboxPolicy;
import cage.api.Text;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import org.osgi.service.component.annotations.Component;
import org.tomlj.Toml;

/** Finds, reads and writes profiles, and reads ceilings. */
@Component
public final class TomlProfiles implements ProfileFormat {
    private static final int MAX_BYTES = 1 << 20;
    private static final int LINE_WIDTH = 100;
    private static final String SUFFIX = ".toml";

    /** Creates the service. */
    public TomlProfiles() {}

    @Override
    public SandboxPolicy load(String nameOrFile, Path base) throws IOException {
        if (nameOrFile.contains("/") || nameOrFile.endsWith(SUFFIX)) {
            return load(resolve(base, nameOrFile));
        }
        Path file = resolve(configHome(), "cage/" + nameOrFile + SUFFIX);
        if (Files.notExists(file)) {
            throw new IOException(Text.printable("no profile is named \"" + nameOrFile + "\": create " + text(file)
                    + ", or name a file with a slash, as in ./" + nameOrFile));
        }
        return load(file);
    }

    /** Loads a file, at whose folder its relative paths start. */
    public SandboxPolicy load(Path file) throws IOException {
        Path absolute = file.toAbsolutePath();
        String source = "profile " + Text.printable(text(absolute));
        return policy(parserFor(absolute, source), folderOf(absolute));
    }

    @Override
    public Ceiling loadCeiling(Path file) throws IOException {
        Path absolute = file.toAbsolutePath();
        String source = "ceiling " + Text.printable(text(absolute));
        // Opening a FIFO would wait for a writer, and a ceiling is read more than once.
        if (Files.exists(absolute) && !Files.isRegularFile(absolute)) {
            throw new IOException(source + ": it is not a regular file; name a TOML file");
        }
        ProfileParser parser = parserFor(absolute, source);
        if (parser.isBlank()) {
            throw new IOException(source + ": it is empty; write its keys, or a comment if it is to have none");
        }
        CeilingEntries entries = new CeilingEntries(() -> OptionalInt.of(parser.line()));
        parser.parseInto(entries);
        return Ceiling.of(text(absolute), folderOf(absolute), entries.all());
    }

    @Override
    public Ceiling readCeiling(Map<String, ?> properties) throws IOException {
        String source = "configuration " + Objects.toString(properties.get("service.pid"), Ceiling.PROPERTY);
        try {
            return Ceiling.of(source, Path.of(""), CeilingEntries.of(properties));
        } catch (IllegalArgumentException e) {
            throw new IOException("ceiling " + Text.printable(source) + ": " + e.getMessage(), e);
        }
    }

    @Override
    public SandboxPolicy read(Reader profile, Path base) throws IOException {
        String toml;
        try {
            toml = readBounded(profile);
        } catch (IOException e) {
            throw new IOException("profile: " + reason(e), e);
        }
        return policy(new ProfileParser(toml, "profile"), base.toAbsolutePath());
    }

    @Override
    public String write(Map<String, List<String>> options) {
        StringBuilder toml = new StringBuilder();
        options.forEach((key, values) -> toml.append(Toml.joinKeyPath(List.of(key)))
                .append(" = ")
                .append(literal(key, values))
                .append('\n'));
        return toml.toString();
    }

    private static SandboxPolicy policy(ProfileParser parser, Path base) throws IOException {
        Settings settings = new Settings(base);
        parser.parseInto(settings);
        return settings.build();
    }

    private static ProfileParser parserFor(Path file, String source) throws IOException {
        try (Reader reader = new InputStreamReader(Files.newInputStream(file), UTF_8.newDecoder())) {
            return new ProfileParser(readBounded(reader), source);
        } catch (IOException e) {
            throw new IOException(source + ": " + reason(e), e);
        }
    }

    private static Path folderOf(Path file) {
        return Optional.ofNullable(file.getParent()).orElse(file);
    }

    /** An unknown key comes from a sandbox that a later release started. It is kept, so that loading it fails. */
    private static String literal(String key, List<String> values) {
        Optional<PolicyOption> option = PolicyOption.named(key);
        if (values.size() == 1 && option.filter(PolicyOption::repeatable).isEmpty()) {
            String value = values.get(0);
            boolean flag = option.filter(PolicyOption::flag).isPresent();
            return value.matches(flag ? "true|false" : "[1-9][0-9]{0,8}") ? value : quoted(value);
        }
        List<String> items = values.stream().map(TomlProfiles::quoted).toList();
        String line = "[" + String.join(", ", items) + "]";
        return key.length() + line.length() < LINE_WIDTH
                ? line
                : items.stream().map(item -> "    " + item + ",\n").collect(Collectors.joining("", "[\n", "]"));
    }

    private static String quoted(String value) {
        return "\"" + Toml.tomlEscape(value) + "\"";
    }

    private static String readBounded(Reader reader) throws IOException {
        StringBuilder read = new StringBuilder();
        char[] buffer = new char[8192];
        for (int count = 0; count >= 0 && read.length() <= MAX_BYTES; count = reader.read(buffer)) {
            read.append(buffer, 0, count);
        }
        String text = read.toString();
        if (text.getBytes(UTF_8).length > MAX_BYTES) {
            throw new IOException("it is larger than 1 MiB, the limit for a profile or a ceiling");
        }
        return text;
    }

    private static String reason(IOException e) {
        if (e instanceof CharacterCodingException) {
            return "it is not UTF-8 text; save it as UTF-8";
        }
        if (e instanceof NoSuchFileException) {
            return "no such file";
        }
        return e instanceof AccessDeniedException
                ? "permission denied"
                : Text.printable(String.valueOf(e.getMessage()));
    }

    private static Path configHome() {
        Map<String, String> env = System.getenv();
        String named = env.getOrDefault("XDG_CONFIG_HOME", "");
        String home = env.getOrDefault("HOME", System.getProperty("user.home"));
        return HostPath.of(named.startsWith("/") ? named : home + "/.config").toPath();
    }

    /** Joins as text, because under some locales {@link Path#resolve(String)} cannot take the name. */
    private static Path resolve(Path base, String name) {
        return HostPath.of(name.startsWith("/") ? name : text(base.toAbsolutePath()) + "/" + name)
                .toPath();
    }

    private static String text(Path path) {
        return HostPath.of(path).toString();
    }
}
