package cage.core.cow.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.HostPath;
import cage.api.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A setting in a file of git's configuration. Too many can run a program to list those, so this lists the
 * harmless ones, and knows only the plain form in which git writes them. Whatever else it meets is not harmless.
 *
 * @param key the section and the name in lower case, without the subsection
 */
record GitSetting(String key, String subsection, String value) {
    private static final int LARGEST_FILE = 1 << 20;

    /** A line break that no backslash continues. */
    private static final Pattern LINE_END = Pattern.compile("(?<!\\\\)\n");

    private static final Pattern COMMENT = Pattern.compile("([#;][^\n]*)?");
    private static final Pattern SECTION = Pattern.compile("\\[([A-Za-z0-9-]+)(?: \"([^\"\\\\\n]*)\")?]");
    private static final Pattern ASSIGNMENT = Pattern.compile("([A-Za-z][A-Za-z0-9-]*)(?:[ \t]*=[ \t]*([^\n]*))?");

    private static final Pattern HARMLESS = Pattern.compile("""
            core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks
                |autocrlf|eol|safecrlf|quotepath|abbrev|sparsecheckout|sparsecheckoutcone|untrackedcache)
            |extensions\\.(objectformat|refstorage|worktreeconfig) |index\\.(sparse|version)
            |(user|author|committer)\\.(name|email) |(color|advice)\\.[a-z]+ |init\\.defaultbranch |gc\\.auto
            |branch\\.(merge|rebase|description) |remote\\.(fetch|push|tagopt|prune|mirror) |submodule\\.active
            |pull\\.(rebase|ff) |push\\.(default|autosetupremote) |fetch\\.prune |merge\\.(ff|conflictstyle)
            |rebase\\.(autosquash|autostash) |rerere\\.enabled |(commit|tag)\\.gpgsign |lfs\\.repositoryformatversion
            """, Pattern.COMMENTS);

    /** These take an address, which can name a program as {@code ext::COMMAND} does. */
    private static final Pattern REMOTE =
            Pattern.compile("remote\\.(url|pushurl|pushdefault)|branch\\.(remote|pushremote)|submodule\\.url");

    private static final Pattern PLAIN_ADDRESS =
            Pattern.compile("(?!-|.*::)((https?|ssh|git|file)://|(?!.*://))[^\"\\\\\\s]+");

    /** Returns a file's settings, or none if it is no regular file that the caller can read. */
    static Set<GitSetting> readAll(Path file) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            return Set.of();
        }
        if (Files.size(file) > LARGEST_FILE) {
            return Set.of(new GitSetting("", "", file.toString()));
        }
        String text = new String(Files.readAllBytes(file), UTF_8)
                .replaceFirst("^\uFEFF", "")
                .replace("\r\n", "\n");
        Set<GitSetting> settings = new HashSet<>();
        String section = "";
        String subsection = "";
        for (String raw : LINE_END.split(text, -1)) {
            String line = raw.trim();
            Matcher header = SECTION.matcher(line);
            Matcher assignment = ASSIGNMENT.matcher(line);
            if (header.matches()) {
                section = header.group(1).toLowerCase(Locale.ROOT);
                subsection = Objects.requireNonNullElse(header.group(2), "");
            } else if (assignment.matches()) {
                String key = section + "." + assignment.group(1).toLowerCase(Locale.ROOT);
                settings.add(new GitSetting(key, subsection, Objects.requireNonNullElse(assignment.group(2), "")));
            } else if (!COMMENT.matcher(line).matches()) {
                settings.add(new GitSetting(section, subsection, line));
                if (line.contains("[")) {
                    section = line; // It may have opened any section.
                }
            }
        }
        return settings;
    }

    boolean isHarmless() {
        return HARMLESS.matcher(key).matches()
                || (REMOTE.matcher(key).matches()
                        && PLAIN_ADDRESS.matcher(value).matches());
    }

    Optional<Path> asPath(Path base) {
        return path(value.replace("\"", ""), base);
    }

    /** Reads a path as git does, which lets it start at the user's home. */
    static Optional<Path> path(String written, Path base) {
        String text = written;
        if (text.isEmpty()) {
            return Optional.empty();
        }
        if (text.startsWith("~/")) {
            text = System.getenv().getOrDefault("HOME", "") + text.substring(1);
        }
        String whole = text.startsWith("/") ? text : Text.path(base) + "/" + text;
        try {
            return Optional.of(HostPath.of(whole).toPath().normalize());
        } catch (IllegalArgumentException noPath) {
            return Optional.empty();
        }
    }
}
