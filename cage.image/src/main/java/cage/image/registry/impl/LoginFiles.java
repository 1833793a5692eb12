package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Text;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the login for a repository in the files of Podman and Docker, in the order of containers-auth.json(5). */
final class LoginFiles {
    private static final int MOST_BYTES = 4 << 20;
    private static final String HUB_KEY = "https://index.docker.io/v1/";
    private static final Set<String> HUB_ALIASES = Set.of("index.docker.io", "registry-1.docker.io");

    private final ClientHost host;
    private final CredentialHelper helper;
    private final String registry;
    private final String repository;

    LoginFiles(ClientHost host, CredentialHelper helper, String registry, String repository) {
        this.host = host;
        this.helper = helper;
        this.registry = canonical(registry);
        this.repository = repository;
    }

    /** A file or helper that cannot be used ends the search, since a later login may be another account's. */
    Login find() {
        try {
            for (Path file : files()) {
                Login login = findIn(read(file), Text.printable(file.toString()));
                if (login != null) {
                    return login;
                }
            }
            return new Login.Anonymous("check the name, or log in with `docker login " + registry
                    + "` or `podman login " + registry + "`");
        } catch (IOException e) {
            return new Login.Anonymous("no login was sent, since " + e.getMessage());
        } catch (InvalidPathException e) {
            return new Login.Anonymous("no login was sent, since the JVM's locale cannot spell "
                    + Text.quoted(e.getInput()) + "; set LC_ALL=C.UTF-8");
        }
    }

    private List<Path> files() throws IOException {
        // Whoever names a file means that account alone.
        String named = host.environment().getOrDefault("REGISTRY_AUTH_FILE", "");
        if (!named.isEmpty()) {
            return List.of(Path.of(named));
        }
        Path runtime = host.environment().getOrDefault("XDG_RUNTIME_DIR", "").isEmpty()
                ? host.root().resolve("run/containers/" + Files.getAttribute(Path.of("/proc/self"), "unix:uid"))
                : host.path("XDG_RUNTIME_DIR", host.root()).resolve("containers");
        return List.of(
                runtime.resolve("auth.json"),
                host.configHome().resolve("containers/auth.json"),
                host.path("DOCKER_CONFIG", host.home().resolve(".docker")).resolve("config.json"),
                host.home().resolve(".dockercfg"));
    }

    private static JsonObject read(Path file) throws IOException {
        String name = Text.printable(file.toString());
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MOST_BYTES);
        } catch (NoSuchFileException e) {
            return new JsonObject();
        } catch (IOException e) {
            // A folder that is closed to this user, as root's /run/containers is, holds no file of theirs.
            if (!Files.exists(file)) {
                return new JsonObject();
            }
            throw new IOException(name + " cannot be read; check its owner and mode", e);
        }
        JsonObject json = JsonFields.parse(bytes);
        if (json == null) {
            throw new IOException(name + " is no JSON object in UTF-8; repair or remove it");
        }
        if (!file.endsWith(".dockercfg") || json.has("auths")) {
            return json;
        }
        JsonObject modern = new JsonObject();
        modern.add("auths", json);
        return modern;
    }

    private @Nullable Login findIn(JsonObject config, String file) throws IOException {
        JsonObject helpers = JsonFields.object(config, "credHelpers");
        List<String> helperKeys = keys(helpers, registry);
        if (!helperKeys.isEmpty()) {
            // An empty name keeps the registry out of the general store.
            String name = JsonFields.text(helpers, helperKeys.get(0));
            return name.isEmpty() ? stored(config, file) : helper.ask(name, helperKeys.get(0), file);
        }
        String store = JsonFields.text(config, "credsStore");
        Login stored = stored(config, file);
        try {
            Login login = store.isEmpty() ? null : helper.ask(store, storeKey(config), file);
            return login == null ? stored : login;
        } catch (IOException e) {
            // Podman knows no credsStore, so its logins can lie beside one that has never worked on this machine.
            if (stored == null) {
                throw e;
            }
            return stored;
        }
    }

    /** Docker leaves an empty entry under the name by which the store knows the registry. */
    private String storeKey(JsonObject config) {
        if (registry.equals(RegistryOrigin.HUB)) {
            return HUB_KEY;
        }
        List<String> keys = keys(JsonFields.object(config, "auths"), registry);
        return keys.isEmpty() ? registry : keys.get(0);
    }

    private @Nullable Login stored(JsonObject config, String file) throws IOException {
        JsonObject auths = JsonFields.object(config, "auths");
        String scope = registry + "/" + repository;
        for (int end = scope.length(); end > 0; end = scope.lastIndexOf('/', end - 1)) {
            for (String key : keys(auths, scope.substring(0, end))) {
                Login login = auths.get(key) instanceof JsonObject entry ? decode(entry, file) : null;
                if (login != null) {
                    return login;
                }
            }
        }
        return null;
    }

    private @Nullable Login decode(JsonObject entry, String file) throws IOException {
        String token = JsonFields.text(entry, "identitytoken");
        if (!token.isEmpty()) {
            return new Login.IdentityToken(token, file);
        }
        String auth = JsonFields.text(entry, "auth").replaceAll("\\s", "");
        if (auth.isEmpty()) {
            String password = JsonFields.text(entry, "password");
            return password.isEmpty()
                    ? null
                    : new Login.UserPassword(JsonFields.text(entry, "username"), password, file);
        }
        try {
            String[] parts = new String(Base64.getDecoder().decode(auth), UTF_8).split(":", 2);
            if (parts.length == 2) {
                return new Login.UserPassword(parts[0], parts[1], file);
            }
        } catch (IllegalArgumentException e) {
            // Its message shows a part of the secret.
        }
        throw new IOException(
                "the auth of " + registry + " in " + file + " is not USER:PASSWORD in base64; log in again");
    }

    /** Returns the keys that stand for a registry or a scope in one, an exact one first. */
    private static List<String> keys(JsonObject entries, String scope) {
        List<String> keys = new ArrayList<>();
        for (String key : entries.keySet()) {
            if (canonical(key).equals(scope)) {
                keys.add(key.equals(scope) ? 0 : keys.size(), key);
            }
        }
        return keys;
    }

    /** The path of a URL, such as {@code /v1/}, is no scope. Docker keeps the tokens of its account below the Hub's key. */
    private static String canonical(String key) {
        if (key.startsWith(HUB_KEY) && !key.equals(HUB_KEY)) {
            return key;
        }
        String bare = key.toLowerCase(Locale.ROOT).replaceFirst("(?s)^https?://([^/]*).*", "$1");
        String name = bare.split("/", 2)[0];
        String scope = bare.substring(name.length()).replaceFirst("/$", "");
        return (HUB_ALIASES.contains(name) ? RegistryOrigin.HUB : name) + scope;
    }
}
