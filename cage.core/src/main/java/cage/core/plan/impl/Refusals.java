package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.HostService;
import cage.api.Mount;
import cage.api.Network;
import cage.api.PublishedPort;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.api.Text;
import cage.core.system.impl.Homes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The settings that nothing can enforce without namespaces. They are refused by name, never imitated. */
final class Refusals {
    private static final List<Path> KERNELS = List.of(Path.of("/proc"), Path.of("/sys"), Path.of("/dev"));
    private static final Path SHARED_MEMORY = Path.of("/dev/shm");

    private Refusals() {}

    /**
     * Returns the path without links that was judged for each bind, by its target. The init must take that one: a link can
     * change, or lead elsewhere for another process.
     */
    static Map<String, Path> check(SandboxPolicy policy, Identity identity) throws IOException {
        if (policy.rootfs().isPresent()) {
            throw refusal(
                    "rootfs " + policy.rootfs().get(), "the root is the host's", "install its programs on the host");
        }
        if (policy.image().isPresent()) {
            throw refusal(
                    "image " + policy.image().get(), "the root is the host's", "install its programs on the host");
        }
        if (policy.writableRoot()) {
            throw refusal("writable-root", "the root is the host's", "write to /tmp, the home or a writable folder");
        }
        if (policy.fakeRoot()) {
            throw refusal("fake-root", "the command runs as " + identity.onHost(), "leave it out");
        }
        checkNetwork(policy.network());
        if (!policy.user().equals(SandboxPolicy.defaults().user())
                && !policy.user().equals(identity.onHost())) {
            throw refusal("user " + policy.user(), "the command runs as " + identity.onHost(), "leave it out");
        }
        for (SyscallGroup group : policy.allowSyscalls()) {
            throw refusal(
                    "allow-syscalls " + group,
                    "the filter is what keeps the command from its neighbours",
                    "leave it out");
        }
        for (String path : policy.hide()) {
            throw refusal("hide " + path, "a rule opens all of a folder", "name the other parts one by one");
        }
        for (String path : policy.protect()) {
            throw refusal("protect " + path, "a rule opens all of a folder", "name the writable parts one by one");
        }
        return checkMounts(policy);
    }

    static SandboxException ofHostPids() {
        return refusal("no-pid-namespace", "its supervisor always ends every process", "leave it out");
    }

    private static void checkNetwork(Network network) throws SandboxException {
        if (network.mode().equals("host")) {
            throw refusal(
                    "network host",
                    "a command reaches only what a gateway leads it to",
                    "name its hosts with allow-host");
        }
        for (PublishedPort port : network.published()) {
            throw refusal(
                    "publish " + port,
                    "a command cannot listen on a port",
                    "serve on a Unix socket in a writable folder");
        }
        for (HostService service : network.hostServices()) {
            if (service.name().equals("localhost")) {
                throw refusal("host-service " + service, "a command has no loopback", "give the service another name");
            }
        }
    }

    private static Map<String, Path> checkMounts(SandboxPolicy policy) throws IOException {
        Map<Mount, Path> places = new LinkedHashMap<>();
        Map<String, Path> judged = new LinkedHashMap<>();
        for (Mount mount : policy.mounts()) {
            Path place = placeOf(mount);
            Path real = Files.exists(place) ? place.toRealPath() : place; // the init reports one that is missing
            places.put(mount, real);
            judged.put(mount.target(), real);
        }
        for (Map.Entry<Mount, Path> bind : places.entrySet()) {
            Path place = bind.getValue();
            boolean kernels = KERNELS.stream().anyMatch(folder -> place.startsWith(folder) || folder.startsWith(place));
            if (kernels && !place.startsWith(SHARED_MEMORY) && !PolicyMounts.isHarmlessDevice(place)) {
                throw refusal(
                        nameOf(bind.getKey()),
                        "it would open /proc, /sys or /dev",
                        "name only the folders that the command needs");
            }
            if (isInHome(place, DefaultRoot.privateHomes())
                    || (isWritable(bind.getKey()) && isInHome(place, DefaultRoot.homes()))) {
                throw refusal(nameOf(bind.getKey()), "other sandboxes use that folder", "name another");
            }
            for (Map.Entry<Mount, Path> outer : places.entrySet()) {
                if (!isWritable(bind.getKey()) && isWritable(outer.getKey()) && place.startsWith(outer.getValue())) {
                    throw refusal(
                            nameOf(bind.getKey()),
                            "all in " + nameOf(outer.getKey()) + " is writable",
                            "name the writable parts one by one");
                }
            }
        }
        for (MountEntry guard : PolicyMounts.guards(policy, judged)) {
            Mount holder = places.keySet().stream()
                    .filter(mount -> guard.isAtOrBeneath(mount.target()))
                    .findFirst()
                    .orElseThrow();
            throw refusal(
                    nameOf(holder),
                    "it holds cage's own " + guard.target(),
                    "name a folder inside it, or move cage's with the system property cage.system.dir");
        }
        return judged;
    }

    private static Path placeOf(Mount mount) throws IOException {
        HostPath source = mount.source().orElse(null);
        if (source == null) {
            throw refusal(
                    nameOf(mount),
                    "nothing can be mounted",
                    "use /tmp or the home, which are private and bounded by cow-size");
        }
        if (mount.kind().equals(Mount.Kind.COPY_ON_WRITE)) {
            throw refusal(nameOf(mount), "nothing can be mounted", "give the command a writable copy");
        }
        Path place = HostPath.of(mount.target()).toPath();
        if (!source.toPath().equals(place)
                && !(Files.exists(place)
                        && Files.exists(source.toPath())
                        && Files.isSameFile(source.toPath(), place))) {
            throw refusal(
                    nameOf(mount),
                    "a path keeps its name",
                    "leave out the target, and use " + source + " in the command");
        }
        return place;
    }

    private static boolean isInHome(Path place, Homes homes) {
        for (Path name : place) {
            if (name.equals(homes.folders().get(0).getFileName())) {
                return true;
            }
        }
        return false;
    }

    private static boolean isWritable(Mount mount) {
        return mount.kind().equals(Mount.Kind.WRITABLE);
    }

    /** As an option would give it. */
    private static String nameOf(Mount mount) {
        String source = mount.source().map(HostPath::toString).orElse(mount.target());
        return mount.kind() + " " + source + (source.equals(mount.target()) ? "" : ":" + mount.target());
    }

    private static SandboxException refusal(String setting, String cause, String remedy) {
        return new SandboxException(Text.printable(
                "landlock isolation cannot enforce " + setting + ": " + cause + "; " + remedy + ", or use namespaces"));
    }
}
