package cage.core.plan.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.plan.impl.TrustView.Store;
import cage.core.wire.impl.Protocol;
import java.nio.file.Path;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes a sandbox's programs trust the authority of its secrets, beside those that they would trust without it. The
 * system's bundles and each JDK's store are covered with copies that have it. Variables lead there the programs that bring a
 * bundle of their own.
 */
final class Trust {
    /** On Debian, Fedora, openSUSE and Alpine. */
    private static final List<String> BUNDLES = List.of(
            "/etc/ssl/certs/ca-certificates.crt",
            "/etc/pki/tls/certs/ca-bundle.crt",
            "/etc/pki/tls/cert.pem",
            "/etc/ssl/ca-bundle.pem",
            "/etc/ssl/cert.pem");

    /** Each variable that is set, and after it those that its readers would fall back on. */
    private static final List<List<String>> VARIABLES = List.of(
            List.of("SSL_CERT_FILE"),
            List.of("CURL_CA_BUNDLE", "SSL_CERT_FILE"),
            List.of("GIT_SSL_CAINFO"),
            List.of("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
            List.of("PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"));

    /** Node adds this one to its own authorities. */
    private static final String NODE = "NODE_EXTRA_CA_CERTS";

    private static final List<String> JDK_FOLDERS =
            List.of("/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/usr/local", "/opt", "/opt/java");

    /** What the stores of JDKs may add to the plan, which a root could otherwise fill. */
    private static final int JDK_BYTES = 4 << 20;

    private final SandboxPolicy policy;
    private final Root root;
    private final TrustView view;
    private final byte[] authority;
    private final String folder;
    private final List<MountEntry> entries = new ArrayList<>();
    private final Map<String, String> variables = new LinkedHashMap<>();

    /** From a bundle's path to that of its copy with the authority. */
    private final Map<String, String> copies = new HashMap<>();

    /**
     * @param mounts the sandbox's, which {@link #entries} are to follow
     * @param privateFolder where files can be made, if nothing can be mounted
     * @param directory where the command starts
     */
    Trust(
            X509Certificate certificate,
            SandboxPolicy policy,
            Root root,
            List<MountEntry> mounts,
            Optional<Path> privateFolder,
            String directory)
            throws SandboxException {
        this.policy = policy;
        this.root = root;
        view = new TrustView(mounts);
        try {
            authority = certificate.getEncoded();
        } catch (CertificateEncodingException e) {
            throw new SandboxException("encode the certificate authority for the secrets: " + e, e);
        }
        // In every root /dev is the sandbox's own, so a file there needs no room made for it.
        folder = privateFolder.map(Path::toString).orElse("/dev/trust");

        String system = coverBundles();
        for (List<String> names : VARIABLES) {
            String named = names.stream()
                    .map(this::setting)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
            set(names.get(0), named == null ? system : copyOf(named, directory));
        }
        String extra = setting(NODE);
        set(NODE, extra == null ? create("authority.pem", "") : copyOf(extra, directory));
        coverJdks(mounts);
    }

    List<MountEntry> entries() {
        return entries;
    }

    /** Returns variables that go on top of the policy's. */
    Map<String, String> variables() {
        return variables;
    }

    private void set(String variable, @Nullable String path) {
        if (path != null) {
            variables.put(variable, path);
        }
    }

    private @Nullable String setting(String variable) {
        String kept = policy.keepEnv().contains(variable) ? System.getenv(variable) : null;
        String value = kept != null ? kept : policy.env().get(variable);
        return value == null || value.isEmpty() ? null : value;
    }

    /** Returns the path of a bundle with the root's authorities and the sandbox's. */
    private String coverBundles() throws SandboxException {
        String first = null;
        for (String place : BUNDLES) {
            String path = view.resolve(place);
            Store bundle = copies.containsKey(path) ? null : view.read(path);
            String certificates = bundle == null ? "" : bundle.file().bundle();
            if (bundle == null || certificates.isEmpty()) {
                continue;
            }
            if (bundle.coverable()) {
                cover(bundle.path(), withAuthority(certificates));
            }
            copies.put(bundle.path(), bundle.coverable() ? place : create(copies.size() + ".pem", certificates));
            first = first == null ? copies.get(bundle.path()) : first;
        }
        return first != null ? first : create("bundle.pem", looseCertificates());
    }

    /** A root may have a file for each authority, and no bundle. */
    private String looseCertificates() throws SandboxException {
        Set<String> seen = new LinkedHashSet<>();
        StringBuilder all = new StringBuilder();
        int read = 0;
        for (String name : view.list("/etc/ssl/certs")) {
            String path = view.resolve(name);
            Store single = path != null && read < TrustFile.LONGEST && seen.add(path) ? view.read(path) : null;
            if (single != null) {
                read += single.file().size();
                all.append(single.file().bundle());
            }
        }
        return all.toString();
    }

    /** Returns null for a bundle that is not there yet. The command may bring it, so its variable is left alone. */
    private @Nullable String copyOf(String named, String directory) throws SandboxException {
        String path = view.resolve(named.startsWith("/") ? named : directory + "/" + named);
        Store bundle = copies.containsKey(path) ? null : view.read(path);
        if (bundle != null) {
            copies.put(
                    bundle.path(), create(copies.size() + ".pem", bundle.file().bundle()));
        }
        return copies.get(path);
    }

    /** No variable leads a JVM to a store without a line on its stderr. */
    private void coverJdks(List<MountEntry> mounts) throws SandboxException {
        Set<String> places = new LinkedHashSet<>(List.of("/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts"));
        for (String home : jdkHomes(mounts)) {
            places.add(home + "/lib/security/cacerts");
            places.add(home + "/jre/lib/security/cacerts");
        }
        Set<String> seen = new LinkedHashSet<>();
        int read = 0;
        for (String place : places) {
            String path = read < JDK_BYTES ? view.resolve(place) : null;
            Store store = path != null && seen.add(path) ? view.read(path) : null;
            if (store != null && store.coverable()) {
                read += store.file().size();
                byte[] extended = TrustFormats.keyStoreWith(store.file().keyStore(), authority);
                if (extended != null) {
                    cover(store.path(), extended);
                }
            }
        }
    }

    private List<String> jdkHomes(List<MountEntry> mounts) {
        List<String> homes = new ArrayList<>();
        homes.add(Objects.requireNonNullElse(setting("JAVA_HOME"), "/usr"));
        for (String programs :
                (Objects.requireNonNullElse(setting("PATH"), "") + ":/usr/local/bin:/usr/bin").split(":", 0)) {
            String java = view.resolve(programs + "/java");
            if (java != null) {
                homes.add(java + "/../..");
            }
        }
        for (MountEntry mount : mounts) {
            if ((mount.flags() & Protocol.ENTRY_CALLERS) != 0) {
                homes.add(mount.target());
            }
        }
        for (String parent : JDK_FOLDERS) {
            homes.addAll(view.list(parent));
        }
        return homes;
    }

    private void cover(String path, byte[] content) {
        entries.add(root.over(MountEntry.file(path, content), policy));
    }

    private String create(String name, String certificates) {
        String path = folder + "/" + name;
        entries.add(MountEntry.file(path, withAuthority(certificates)));
        return path;
    }

    private byte[] withAuthority(String certificates) {
        return (certificates + TrustFormats.pem(authority)).getBytes(ISO_8859_1);
    }
}
