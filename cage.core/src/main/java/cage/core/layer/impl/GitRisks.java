package cage.core.layer.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.Change;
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

/** Finds the edits that would make git on the host run a program. */
final class GitRisks {
    private static final Set<String> CONFIGS = Set.of("config", "config.worktree");

    /** With these, git takes a folder of any name for a repository. */
    private static final Set<String> MARKS = Set.of("head", "objects", "refs", "commondir");

    /** The host's paths that are there after the apply, and may not be before. */
    private final Set<Path> coming = new HashSet<>();

    private final Map<Path, Boolean> repositories = new HashMap<>();
    private final Set<Path> surveyed = new HashSet<>();

    /** Where the host's own settings and links send git for hooks, and for more settings. */
    private final Set<Path> hooks = new HashSet<>();

    private final Set<Path> configs = new HashSet<>();

    GitRisks(List<Edit> edits) throws IOException {
        for (Edit edit : edits) {
            if (edit.creates()) {
                coming.add(edit.onHost());
            }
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
        return GitSetting.readAll(edit.inLayer()).stream()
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
        Path git = workTree.resolve(".git");
        if (!Files.isDirectory(git)) {
            return;
        }
        noteHooks(git.resolve("hooks"));
        noteConfig(git.resolve("config"), workTree);
    }

    private void noteConfig(Path file, Path workTree) throws IOException {
        if (!configs.add(file)) {
            return;
        }
        configs.add(Folders.real(file));
        for (GitSetting setting : GitSetting.readAll(file)) {
            boolean includes =
                    setting.key().equals("include.path") || setting.key().equals("includeif.path");
            Path path = setting.asPath(includes ? HostFolder.parentOf(file) : workTree)
                    .orElse(null);
            if (path != null && includes) {
                noteConfig(path, workTree);
            } else if (path != null && setting.key().equals("core.hookspath")) {
                // Husky's hooks in .husky/_ only pass on to those in .husky.
                noteHooks(path.endsWith("_") ? HostFolder.parentOf(path) : path);
            }
        }
    }

    private void noteHooks(Path folder) throws IOException {
        hooks.add(folder);
        hooks.add(Folders.real(folder));
        if (Files.isDirectory(folder) && Files.isReadable(folder)) {
            Folders.eachChild(folder, hook -> {
                if (Files.isSymbolicLink(hook)) {
                    hooks.add(Folders.real(hook));
                }
            });
        }
    }

    /** In lower case, since some file systems ignore case. */
    private static String nameOf(Path path) {
        return String.valueOf(path.getFileName()).toLowerCase(Locale.ROOT);
    }
}
