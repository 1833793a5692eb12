package cage.core.plan.impl;

import cage.api.Command;
import cage.api.HostPath;
import cage.api.Image;
import cage.api.ImageReference;
import cage.api.ImageStore;
import cage.api.PullPolicy;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Secret;
import cage.api.Text;
import cage.api.User;
import cage.core.plan.impl.RootAccounts.Account;
import cage.core.spi.Extensions;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A container image as one policy's root, with the settings that the image's maker gave it. */
final class ImageRoot extends GivenRoot {
    /** Inside a sandbox this uid stands for all other users, so an image's nobody gets the one below. */
    private static final int NOBODY = 65_534;

    /** The sandbox has mounts of its own here, which none for a home or a working directory may hide. */
    private static final List<String> TAKEN =
            List.of("/dev", "/etc/hosts", "/etc/ssl", "/proc", "/sys", "/tmp", "/var/tmp");

    /** An image never changes, so launches with one policy need not read its files again. Its hash picks a slot. */
    private static final AtomicReferenceArray<@Nullable WeakReference<ImageRoot>> RECENT =
            new AtomicReferenceArray<>(251);

    private final SandboxPolicy asked;
    private final Extensions extensions;
    private final Image image;
    private final RootFiles files;
    private final ImageFolders folders;
    private final String home;
    private final SandboxPolicy completed;
    private final List<MountEntry> accountFiles;
    private final List<MountEntry> workplaces;

    private ImageRoot(SandboxPolicy asked, Extensions extensions, Image image) throws IOException {
        super(HostPath.of(image.folder()), true);
        this.asked = asked;
        this.extensions = extensions;
        this.image = image;
        files = new RootFiles(folder);
        folders = new ImageFolders(
                files, asked.hide().isEmpty() && asked.protect().isEmpty());
        RootAccounts accounts = new RootAccounts(files, title());
        User user = asked.hasUser() || asked.fakeRoot()
                ? asked.user()
                : accounts.find(image.user().orElse(""));
        Optional<Account> account = accounts.userWithId(user.uid());
        home = Stream.concat(Stream.ofNullable(image.env().get("HOME")), account.map(Account::home).stream())
                .filter(path -> path.startsWith("/") && !Layout.names(path).isEmpty() && path.indexOf(0) < 0)
                .findFirst()
                .orElse(MountTable.HOME);
        completed = withSettings(user);
        accountFiles = accounts.entriesFor(completed, account.map(Account::name).orElse("sandbox"), home);
        workplaces = planWorkplaces();
    }

    @SuppressWarnings("ReferenceEquality") // equal policies can have their variables in another order
    static ImageRoot of(SandboxPolicy policy, Extensions extensions) throws IOException {
        Image image = pull(policy, policy.pull(), extensions);
        int slot = Math.floorMod(System.identityHashCode(policy), RECENT.length());
        WeakReference<ImageRoot> recent = RECENT.get(slot);
        ImageRoot root = recent == null ? null : recent.get();
        if (root == null || root.asked != policy || root.extensions != extensions || !root.is(image)) {
            root = new ImageRoot(policy, extensions, image);
            RECENT.set(slot, new WeakReference<>(root));
        }
        return root;
    }

    @Override
    public String name() {
        return "the image " + image.digest();
    }

    @Override
    public String whyProgramsLack() {
        return "the root is " + title();
    }

    /** A registry is asked for each sandbox that is set up, and not again when that gets its command. */
    @Override
    public boolean isCurrent() {
        try {
            return is(pull(asked, PullPolicy.NEVER, extensions));
        } catch (IOException e) {
            return false; // a new plan will say why
        }
    }

    @Override
    public SandboxPolicy complete(SandboxPolicy policy) {
        return completed;
    }

    @Override
    public Command complete(Command command) throws SandboxException {
        return command.usesEntrypoint()
                ? Entrypoints.complete(command, image.entrypoint(), image.command(), title())
                : command;
    }

    @Override
    public String home() {
        return home;
    }

    @Override
    public List<MountEntry> privateFolder(String target, String mode) throws IOException {
        return folders.inMemory(target, mode);
    }

    @Override
    public List<MountEntry> workplaces() {
        return workplaces;
    }

    @Override
    List<MountEntry> nameFiles(SandboxPolicy policy) throws IOException {
        List<MountEntry> entries = filesOf(NameFiles.ofHosts(policy));
        entries.addAll(accountFiles);
        return entries;
    }

    private boolean is(Image other) {
        return other.folder().equals(image.folder()) && other.digest().equals(image.digest());
    }

    private String title() {
        return "the image " + asked.image().orElseThrow();
    }

    private SandboxPolicy withSettings(User user) throws SandboxException {
        Set<String> overridden = new HashSet<>(asked.env().keySet());
        overridden.addAll(asked.keepEnv());
        asked.network().secrets().stream().map(Secret::variable).forEach(overridden::add);
        SandboxPolicy.Builder policy = asked.toBuilder();
        try {
            image.env().forEach((name, value) -> {
                if (!overridden.contains(name)) {
                    policy.env(name, value);
                }
            });
            if (!overridden.contains("HOME")
                    && image.env().getOrDefault("HOME", "").isEmpty()) {
                policy.env("HOME", home);
            }
            if (asked.directory().isEmpty()) {
                image.directory().ifPresent(policy::directory);
            }
            return policy.user(user.uid() == NOBODY ? NOBODY - 1 : user.uid(), user.gid())
                    .build();
        } catch (IllegalArgumentException e) {
            throw new SandboxException(Text.printable(title() + " has a bad setting: " + e.getMessage()), e);
        }
    }

    /** Docker lets a command write to its home, and makes a working directory that is missing. */
    private List<MountEntry> planWorkplaces() throws IOException {
        List<MountEntry> entries = new ArrayList<>();
        String ownHome = placeFor(home);
        if (ownHome != null) {
            if (!asked.writableRoot() && isFree(ownHome)) {
                entries.addAll(folders.inMemory(ownHome, "0700"));
            }
            entries.add(MountEntry.folder(ownHome));
        }
        String directory =
                asked.directory().isEmpty() ? placeFor(image.directory().orElse("/")) : null;
        if (directory != null && !directory.equals(ownHome)) {
            boolean writable = asked.writableRoot() || (ownHome != null && directory.startsWith(ownHome + "/"));
            if (!writable && isFree(directory) && !Files.exists(files.onHost(directory))) {
                entries.add(MountEntry.tmpfs(directory, "0755", SandboxPolicy.DEFAULT_TMPFS_SIZE));
            }
            entries.add(MountEntry.folder(directory));
        }
        return List.copyOf(entries);
    }

    /** Returns null where no folder can be made, or none is needed. */
    private @Nullable String placeFor(String folder) {
        return files.placeForFolder(folder)
                .filter(path -> !path.equals("/") && !(path + "/").startsWith("/proc/"))
                .orElse(null);
    }

    private static boolean isFree(String path) {
        String folder = path + "/";
        return TAKEN.stream().noneMatch(taken -> folder.startsWith(taken + "/") || taken.startsWith(folder));
    }

    /** An interrupt ends a pull. One that came before does not, as it fails no other launch either. */
    private static Image pull(SandboxPolicy policy, PullPolicy when, Extensions extensions) throws IOException {
        ImageReference reference = policy.image().orElseThrow();
        ImageStore store = extensions
                .imageStore()
                .orElseThrow(
                        () -> new SandboxException("the policy has the image " + Text.printable(reference.toString())
                                + ", and nothing here can read one; install the module cage.image"));
        boolean interrupted = Thread.interrupted();
        try {
            return store.pull(reference, when, progress -> {});
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
