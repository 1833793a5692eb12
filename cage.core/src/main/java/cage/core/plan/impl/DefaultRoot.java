package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.host.Host;
import cage.core.system.impl.Homes;
import cage.core.system.impl.Item;
import cage.core.system.impl.SystemFiles;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The parts of the host that its installed programs need, and that hold no secret. What a host lacks is left out. */
final class DefaultRoot implements Root {
    private static final List<String> TOP = List.of("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32");

    private static final List<String> MACHINE_NAMES = List.of("/etc/hostname", "/etc/hosts");

    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int LONGEST_TEXT = 32 << 10;
    private static final long SCRATCH_SIZE = 16 << 20;
    private static final Lock LOOKING = new ReentrantLock();

    private static volatile @Nullable DefaultRoot last;

    private final SystemFiles files;
    private final List<MountEntry> entries = new ArrayList<>();
    private volatile long checked = System.nanoTime();

    private DefaultRoot(SystemFiles files) throws IOException {
        this.files = files;
        addTop();
        if (files instanceof SystemFiles.Tree tree) {
            addTree(tree);
        } else if (files instanceof SystemFiles.Loose loose) {
            for (Map.Entry<Path, Item> item : loose.items().entrySet()) {
                HostPath name = HostPath.of(item.getKey());
                if (!name.equals(HostPath.of(name.toString()))) {
                    continue; // a target is text, and this name is none
                }
                // No name sorts before this one.
                Path next = loose.items().ceilingKey(item.getKey().resolve("\1"));
                addLoose("/" + name, item.getValue(), next != null && next.startsWith(item.getKey()));
            }
        }
    }

    /** Returns it as the host has it now. */
    static DefaultRoot current() throws IOException {
        DefaultRoot seen = last;
        if (seen != null && seen.isCurrent()) {
            return seen;
        }
        LOOKING.lock();
        try {
            DefaultRoot root = last;
            if (root == null || !root.isCurrent()) {
                root = new DefaultRoot(SystemFiles.of(homes(), NameFiles.defaults()));
                last = root;
            }
            return root;
        } finally {
            LOOKING.unlock();
        }
    }

    static Homes homes() throws IOException {
        Host host = Host.current();
        return Homes.of(host.uid(), host.uids().outside(host.uid()));
    }

    static Homes privateHomes() throws IOException {
        Host host = Host.current();
        return Homes.ofPrivateFolders(host.uid(), host.uids().outside(host.uid()));
    }

    /** Returns the prepared tree, unless there was no place for one. */
    Optional<Path> tree() {
        return files instanceof SystemFiles.Tree tree ? Optional.of(tree.folder()) : Optional.empty();
    }

    /** It has the name files already, as the default policy needs them. */
    @Override
    public List<MountEntry> entries(SandboxPolicy policy) throws IOException {
        List<MountEntry> all = policy.writableRoot() ? writable() : new ArrayList<>(entries);
        for (Map.Entry<String, String> file : NameFiles.ofDefaultRoot(policy).entrySet()) {
            String path = "/".concat(file.getKey());
            boolean differs = !file.getValue().equals(NameFiles.defaults().get(file.getKey()));
            if (differs || (policy.writableRoot() && MACHINE_NAMES.contains(path))) {
                MountEntry entry = MountEntry.file(path, file.getValue());
                boolean seed = policy.writableRoot() && RootAccounts.FILES.contains(path);
                all.add(seed ? entry.with(Protocol.ENTRY_SEED) : over(entry, policy));
            }
        }
        if (policy.network().mode().equals("host")) {
            MountTable.addIfPresent(all, MountTable.RESOLVER);
        }
        return all;
    }

    /** A cover is faster, but takes for granted that no earlier sandbox has removed the file or left a link there. */
    @Override
    public MountEntry over(MountEntry file, SandboxPolicy policy) {
        return policy.writableRoot() ? file : file.with(Protocol.ENTRY_COVER);
    }

    @Override
    public String name() {
        return "the default root";
    }

    /** An overlay shows one file system, so each folder at the top gets its own. */
    private List<MountEntry> writable() throws IOException {
        if (!(files instanceof SystemFiles.Tree tree)) {
            throw new SandboxException("writable-root needs a copy of the default root, and cage can write to none of "
                    + homes().folders() + "; name a writable folder in the system property cage.system.dir");
        }
        int copied = Protocol.ENTRY_CALLERS | Protocol.ENTRY_CACHED;
        List<MountEntry> all = new ArrayList<>();
        all.add(MountEntry.rootPart(HostPath.of(tree.top()), "", copied));
        all.add(MountTable.emptyDevices());
        for (MountEntry entry : entries) {
            HostPath source = entry.host();
            if (entry.kind() == Protocol.MOUNT_SYMLINK) {
                all.add(entry.with(Protocol.ENTRY_OPTIONAL));
            } else if (source == null) {
                all.add(entry);
            } else if (entry.has(Protocol.ENTRY_PLACED) || entry.target().equals("/sys")) {
                all.add(MountEntry.bind(source, entry.target(), Protocol.ENTRY_READ_ONLY));
            } else {
                all.add(MountEntry.rootPart(source, entry.target(), entry.has(Protocol.ENTRY_CACHED) ? copied : 0));
            }
        }
        return all;
    }

    /** A change of packages is seen at once, and an edit of a file within a second. */
    @Override
    public boolean isCurrent() {
        long now = System.nanoTime();
        if (now - checked <= FRESH_NANOS) {
            return files.seemsCurrent();
        }
        boolean current = files.isCurrent();
        if (current) {
            checked = now;
        }
        return current;
    }

    private void addTop() throws IOException {
        for (String name : TOP) {
            Path path = Path.of(name);
            if (!name.equals("/usr") && Files.isSymbolicLink(path)) {
                entries.add(MountEntry.link(name, Files.readSymbolicLink(path).toString()));
            } else if (Files.exists(path)) {
                entries.add(optional(HostPath.of(name), name));
            }
        }
    }

    private void addTree(SystemFiles.Tree tree) {
        for (String top : List.of("etc", "var", "sys")) {
            HostPath source = HostPath.of(tree.folder().resolve(top));
            entries.add(optional(source, "/".concat(top)).with(Protocol.ENTRY_CACHED));
        }
        for (String name : tree.bound()) {
            String path = "/".concat(name);
            entries.add(optional(HostPath.of(path), path).with(Protocol.ENTRY_PLACED));
        }
        for (String name : tree.scratch()) {
            entries.add(scratch("/".concat(name)));
        }
    }

    /** A folder comes into being with its first entry. */
    private void addLoose(String path, Item item, boolean hasEntries) {
        if (item instanceof Item.Link link) {
            entries.add(MountEntry.link(path, HostPath.of(link.target()).toString()));
        } else if (item instanceof Item.Bound bound) {
            entries.add(optional(HostPath.of(bound.source()), path));
        } else if (item instanceof Item.Content file) {
            String text = new String(file.bytes(), StandardCharsets.UTF_8);
            boolean plain = text.indexOf(0) < 0 && Arrays.equals(text.getBytes(StandardCharsets.UTF_8), file.bytes());
            Path source = file.source();
            if (source != null && (!plain || file.executable() || text.length() > LONGEST_TEXT)) {
                entries.add(optional(HostPath.of(source), path));
            } else {
                entries.add(MountEntry.file(path, text));
            }
        } else if (item instanceof Item.Scratch) {
            entries.add(scratch(path));
        } else if (!hasEntries && !path.equals("/var/tmp")) {
            entries.add(MountEntry.tmpfs(path, "0755", 4096).with(Protocol.ENTRY_READ_ONLY));
        }
    }

    private static MountEntry scratch(String target) {
        return MountEntry.tmpfs(target, MountTable.SHARED, SCRATCH_SIZE);
    }

    private static MountEntry optional(HostPath source, String target) {
        return MountEntry.bind(source, target, Protocol.ENTRY_READ_ONLY | Protocol.ENTRY_OPTIONAL);
    }
}
