package cage.core.cow.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.Change;
import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the edits that would make git on the host run a program. */
final class GitRisks {
    private static final Set<String> CONFIGS = Set.of("config", "config.worktree");

    /** With these, git takes a folder of any name for a repository. */
    private static final Set<String> MARKS = Set.of("head", "objects", "refs", "commondir");

    private static final int LONGEST_POINTER = 8192;

    /** The host's paths that are there after the apply, and may not be before. */
    private final Set<Path> coming = new HashSet<>();

    private final Map<Path, Boolean> repositories = new HashMap<>();
    private final Set<Path> surveyed = new HashSet<>();

    /** Where the host's own settings and links send git for hooks, and for more settings. */
    private final Set<Path> hooks = new HashSet<>();

    private final Set<Path> configs = new HashSet<>();

    GitRisks(List<Edit> edits) throws IOException {
        edits.stream().filter(Edit::creates).map(Edit::onHost).forEach(coming::add);
        for (Edit edit : edits) {
            Path folder = edit.onHost().getParent();
            while (folder != null && surveyed.add(folder)) {
                survey(folder);
                folder = folder.getParent();
            }
        }
    }

    /** Judges an edit that leaves something at its path. */
    Optional<Change.Risk> of(Edit edit) throws IOException {
        if (isHook(edit)) {
            return Optional.of(Change.Risk.GIT_HOOK);
        }
        return redirects(edit) || addsSetting(edit) ? Optional.of(Change.Risk.GIT_SETTING) : Optional.empty();
    }

    private boolean isHook(Edit edit) {
        Path path = edit.onHost();
        if (edit.isFolder() || (nameOf(path).endsWith(".sample") && !hooks.contains(path))) {
            return false;
        }
        for (Path at = path; at != null; at = at.getParent()) {
            if (hooks.contains(at) || (nameOf(at).equals("hooks") && isRepository(HostFolder.parentOf(at)))) {
                return true;
            }
        }
        return edit.isLink() && hooks.stream().anyMatch(hook -> hook.startsWith(path));
    }

    /** Whether it leads git to settings and hooks that are not among the edits. */
    private boolean redirects(Edit edit) {
        Path path = edit.onHost();
        Path folder = HostFolder.parentOf(path);
        String name = nameOf(path);
        if (!edit.isFolder() && (name.equals(".git") || (name.equals("commondir") && isRepository(folder)))) {
            return true;
        }
        if (edit.isLink() && (isConfig(path) || configs.stream().anyMatch(config -> config.startsWith(path)))) {
            return true;
        }
        return MARKS.contains(name)
                && edit.creates()
                && (edit.before() == null || edit.removes())
                && isRepository(folder)
                && !nameOf(folder).equals(".git")
                && (Files.exists(folder.resolve("config")) || Files.exists(folder.resolve("hooks")));
    }

    private boolean addsSetting(Edit edit) throws IOException {
        if (!edit.isFile() || !isConfig(edit.onHost())) {
            return false;
        }
        Set<GitSetting> had = edit.before() == null ? Set.of() : GitSetting.readAll(edit.onHost());
        return edit.layer().patiently(() -> GitSetting.readAll(edit.inLayer())).stream()
                .anyMatch(setting -> !setting.isHarmless() && !had.contains(setting));
    }

    private boolean isConfig(Path path) {
        return configs.contains(path)
                || nameOf(path).equals(".gitconfig")
                || path.endsWith(".config/git/config")
                || (CONFIGS.contains(nameOf(path)) && isRepository(HostFolder.parentOf(path)));
    }

    private boolean isRepository(Path folder) {
        return repositories.computeIfAbsent(
                folder,
                key -> nameOf(folder).equals(".git")
                        || (has(folder, "HEAD") && (has(folder, "objects") || has(folder, "commondir"))));
    }

    private boolean has(Path folder, String name) {
        return coming.contains(folder.resolve(name)) || Files.exists(folder.resolve(name), NOFOLLOW_LINKS);
    }

    /** Many projects keep their hooks or settings among their files. */
    private void survey(Path workTree) throws IOException {
        Path dotGit = workTree.resolve(".git");
        Path git = pointedAt(dotGit, "gitdir: ").orElse(dotGit);
        if (!Files.isDirectory(git) && !coming.contains(git)) {
            return;
        }
        Path common = pointedAt(git.resolve("commondir"), "").orElse(git);
        noteHooks(common.resolve("hooks"));
        Set<Path> read = new HashSet<>();
        noteConfig(common.resolve("config"), workTree, read);
        noteConfig(git.resolve("config.worktree"), workTree, read);
        for (Path file : sharedConfigs()) {
            noteConfig(file, workTree, read);
        }
    }

    /** A submodule or a further work tree has files that name its repository. */
    private static Optional<Path> pointedAt(Path file, String label) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file) || Files.size(file) > LONGEST_POINTER) {
            return Optional.empty();
        }
        String line = new String(Files.readAllBytes(file), UTF_8).strip();
        return line.startsWith(label)
                ? GitSetting.path(line.substring(label.length()), HostFolder.parentOf(file))
                : Optional.empty();
    }

    /** The settings of the user and the system hold for every repository. */
    private static List<Path> sharedConfigs() {
        Map<String, String> variables = System.getenv();
        return Stream.of(
                        "~/.gitconfig",
                        variables.getOrDefault("XDG_CONFIG_HOME", "~/.config") + "/git/config",
                        variables.getOrDefault("GIT_CONFIG_GLOBAL", ""),
                        "/etc/gitconfig")
                .flatMap(text -> GitSetting.path(text, Path.of("/")).stream())
                .toList();
    }

    private void noteConfig(Path file, Path workTree, Set<Path> read) throws IOException {
        if (!read.add(file)) {
            return;
        }
        configs.addAll(namesOf(file));
        for (GitSetting setting : GitSetting.readAll(file)) {
            boolean includes =
                    setting.key().equals("include.path") || setting.key().equals("includeif.path");
            Path path = setting.asPath(includes ? HostFolder.parentOf(file) : workTree)
                    .orElse(null);
            if (path != null && includes) {
                noteConfig(path, workTree, read);
            } else if (path != null && setting.key().equals("core.hookspath")) {
                // Husky's hooks in .husky/_ only pass on to those in .husky.
                noteHooks(path.endsWith("_") ? HostFolder.parentOf(path) : path);
            }
        }
    }

    private void noteHooks(Path folder) throws IOException {
        hooks.addAll(namesOf(folder));
        if (Files.isDirectory(folder) && Files.isReadable(folder)) {
            Folders.eachChild(folder, hook -> {
                if (Files.isSymbolicLink(hook)) {
                    hooks.addAll(namesOf(hook));
                }
            });
        }
    }

    /** A link that leads nowhere counts too, since an edit can make what it lacks. */
    private static List<Path> namesOf(Path path) throws IOException {
        Path real = Folders.real(path);
        Path target = Files.isSymbolicLink(real) ? real.resolveSibling(Files.readSymbolicLink(real)) : real;
        return List.of(path, real, Folders.real(target).normalize());
    }

    /** In lower case, since some file systems ignore case. */
    private static String nameOf(Path path) {
        return String.valueOf(path.getFileName()).toLowerCase(Locale.ROOT);
    }
}
