package cage.itest.containers;

import cage.itest.containers.SeccompProfile.Circumstances;
import com.google.gson.Gson;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Options of {@code docker run}, and the configuration that Docker would give its runtime for them. */
final class DockerRun {
    static final int USER = 12345;

    private static final List<String> DEFAULT_CAPABILITIES = words(
            "CAP_AUDIT_WRITE CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_FSETID CAP_KILL CAP_MKNOD CAP_NET_BIND_SERVICE"
                    + " CAP_NET_RAW CAP_SETFCAP CAP_SETGID CAP_SETPCAP CAP_SETUID CAP_SYS_CHROOT");
    private static final List<String> MASKED =
            words("/proc/acpi /proc/asound /proc/kcore /proc/keys /proc/latency_stats /proc/sched_debug /proc/scsi"
                    + " /proc/timer_list /proc/timer_stats /sys/firmware");
    private static final List<String> READ_ONLY = words("/proc/bus /proc/fs /proc/irq /proc/sys /proc/sysrq-trigger");

    private final List<String> volumes = new ArrayList<>(List.of(Tenant.DATA));
    private final List<Map<String, Object>> tmpfs = new ArrayList<>();
    private final List<String> javaOptions = new ArrayList<>();
    private List<SeccompProfile> seccomp;
    private List<String> capabilities = DEFAULT_CAPABILITIES;
    private int uid;
    private boolean readOnly;
    private boolean noNewPrivileges;
    private boolean masked = true;
    private boolean userNamespace;

    /** Starts from Docker's defaults: root, a writable root folder and a masked {@code /proc}. */
    DockerRun(SeccompProfile profile) {
        seccomp = List.of(profile);
    }

    /** {@code --user} */
    DockerRun ordinaryUser() {
        uid = USER;
        return this;
    }

    /** {@code --cap-drop ALL}, and a {@code --cap-add} for each of these. */
    DockerRun onlyCapabilities(String... names) {
        capabilities = List.of(names);
        return this;
    }

    /** {@code --read-only} */
    DockerRun readOnly() {
        readOnly = true;
        return this;
    }

    /** {@code --security-opt no-new-privileges} */
    DockerRun noNewPrivileges() {
        noNewPrivileges = true;
        return this;
    }

    /** {@code --security-opt seccomp=unconfined} */
    DockerRun seccompUnconfined() {
        seccomp = List.of();
        return this;
    }

    /** {@code --security-opt systempaths=unconfined} */
    DockerRun systemPathsUnconfined() {
        masked = false;
        return this;
    }

    /** A pod's {@code hostUsers: false}. The ids keep their numbers, so that the image needs no id-mapped mount. */
    DockerRun userNamespace() {
        userNamespace = true;
        return this;
    }

    /** An empty folder on disk that every user can write, like the {@code emptyDir} of a pod. */
    DockerRun volume(String target) {
        volumes.add(target);
        return this;
    }

    /** {@code --tmpfs} */
    DockerRun tmpfs(String target) {
        tmpfs.add(mount("tmpfs", "tmpfs", target, "nosuid noexec nodev mode=1777"));
        return this;
    }

    /** A system property, for the container's JVM and for {@code bin/cage}. */
    DockerRun property(String name, String value) {
        javaOptions.add("-D" + name + "=" + value);
        return this;
    }

    /** What the {@code jnr} backend needs where the temporary folder is read-only or {@code noexec}. */
    DockerRun readyJnr() {
        return property("jffi.boot.library.path", "/opt/cage/lib/native/jni");
    }

    List<String> volumes() {
        return List.copyOf(volumes);
    }

    /**
     * Returns {@code config.json}.
     *
     * @param bundle has the root in {@code root}, and the volumes beneath {@code volumes}
     * @param shown the host's folders that are part of the image, by their place in it
     */
    String configuration(Path bundle, Map<String, Path> shown) {
        List<Map<String, Object>> mounts = new ArrayList<>(List.of(
                mount("proc", "proc", "/proc", "nosuid noexec nodev"),
                mount("tmpfs", "tmpfs", "/dev", "nosuid strictatime mode=755 size=65536k"),
                mount("devpts", "devpts", "/dev/pts", "nosuid noexec newinstance ptmxmode=0666 mode=0620 gid=5"),
                mount("sysfs", "sysfs", "/sys", "nosuid noexec nodev ro"),
                mount("mqueue", "mqueue", "/dev/mqueue", "nosuid noexec nodev"),
                mount("tmpfs", "shm", "/dev/shm", "nosuid noexec nodev mode=1777 size=65536k")));
        mounts.addAll(tmpfs);
        volumes.forEach(target -> mounts.add(mount("bind", bundle + "/volumes" + target, target, "rbind rprivate")));
        shown.forEach((target, source) -> mounts.add(mount("bind", source.toString(), target, "rbind rprivate ro")));
        for (String file : List.of("hostname", "hosts", "resolv.conf")) {
            mounts.add(mount("bind", bundle + "/" + file, "/etc/" + file, "rbind rprivate" + (readOnly ? " ro" : "")));
        }

        Map<String, Object> linux = new HashMap<>();
        linux.put(
                "namespaces",
                words("mount network uts pid ipc" + (userNamespace ? " user" : "")).stream()
                        .map(type -> Map.of("type", type))
                        .toList());
        if (userNamespace) {
            List<Map<String, Integer>> ids = List.of(Map.of("containerID", 0, "hostID", 0, "size", 65536));
            linux.put("uidMappings", ids);
            linux.put("gidMappings", ids);
        }
        linux.put("maskedPaths", masked ? MASKED : List.of());
        linux.put("readonlyPaths", masked ? READ_ONLY : List.of());
        seccomp.forEach(profile -> linux.put("seccomp", profile.forRuntime(Circumstances.here(capabilities))));

        Map<String, Object> root = Map.of("path", "root", "readonly", readOnly);
        return new Gson()
                .toJson(Map.of(
                        "ociVersion",
                        "1.0.2",
                        "hostname",
                        "service",
                        "root",
                        root,
                        "process",
                        process(),
                        "mounts",
                        mounts,
                        "linux",
                        linux));
    }

    private Map<String, Object> process() {
        String jdk = System.getProperty("java.home");
        List<String> arguments = new ArrayList<>(List.of(jdk + "/bin/java"));
        arguments.addAll(words("-XX:TieredStopAtLevel=1 -XX:+UseSerialGC --enable-native-access=ALL-UNNAMED"));
        arguments.addAll(javaOptions);
        arguments.addAll(List.of("-cp", "/opt/cage/lib/*:/app/classes:/app/assertj.jar", Tenant.class.getName()));
        List<String> environment = List.of(
                "PATH=/opt/cage/bin:/usr/local/bin:/usr/bin:/bin",
                "HOME=" + (uid == 0 ? "/root" : "/"),
                "JAVA_HOME=" + jdk,
                "CAGE_JAVA_OPTS=" + String.join(" ", javaOptions));
        List<String> held = uid == 0 ? capabilities : List.of();
        return Map.of(
                "args",
                arguments,
                "env",
                environment,
                "cwd",
                "/",
                "user",
                Map.of("uid", uid, "gid", uid),
                "noNewPrivileges",
                noNewPrivileges,
                "capabilities",
                Map.of("bounding", capabilities, "permitted", held, "effective", held));
    }

    private static Map<String, Object> mount(String type, String source, String target, String options) {
        return Map.of("type", type, "source", source, "destination", target, "options", words(options));
    }

    private static List<String> words(String text) {
        return List.of(text.split(" "));
    }
}
