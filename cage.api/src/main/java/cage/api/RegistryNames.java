package cage.api;

import java.util.Locale;
import java.util.regex.Pattern;

/** Docker's grammar for the name of an image in a registry, and the parts that it supplies. */
final class RegistryNames {
    private static final String HUB = "docker.io";
    private static final int LONGEST_NAME = 255;
    private static final int LAST_PORT = 65_535;

    private static final String LABEL = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
    private static final Pattern HOST =
            Pattern.compile("(?:" + LABEL + "(?:\\." + LABEL + ")*|\\[[0-9a-fA-F:]+])(?::[0-9]{1,5})?");
    private static final String COMPONENT = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
    private static final Pattern REPOSITORY = Pattern.compile(COMPONENT + "(?:/" + COMPONENT + ")*");
    private static final Pattern TAG = Pattern.compile("\\w[\\w.-]{0,127}");
    private static final Pattern DIGEST = Pattern.compile("sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}");
    private static final Pattern ID = Pattern.compile("(?:sha256:)?[0-9a-f]{64}");

    private RegistryNames() {}

    static ImageReference parse(String text) {
        require(!text.contains("://"), text, "leave out the scheme");
        require(
                !text.startsWith("/") && !text.startsWith("."),
                text,
                "put oci:, oci-archive: or docker-archive: before a path");
        require(!ID.matcher(text).matches(), text, "a digest needs a name, as in NAME@sha256:DIGEST");

        int at = text.indexOf('@');
        String digest = at < 0 ? null : text.substring(at + 1);
        String name = at < 0 ? text : text.substring(0, at);
        require(
                digest == null || DIGEST.matcher(digest).matches(),
                text,
                "a digest is sha256: and 64 hexadecimal digits in lower case, or sha512: and 128");

        int colon = name.lastIndexOf(':');
        String tag = digest == null ? "latest" : null;
        if (colon > name.lastIndexOf('/')) {
            tag = name.substring(colon + 1);
            name = name.substring(0, colon);
            require(
                    TAG.matcher(tag).matches(),
                    text,
                    "a tag has up to 128 letters, digits, dots, hyphens and underscores, and no dot or hyphen first");
        }

        int slash = name.indexOf('/');
        boolean hasHost = slash >= 0 && isHost(name.substring(0, slash));
        String registry = hasHost ? registry(name.substring(0, slash), text) : HUB;
        String repository = hasHost ? name.substring(slash + 1) : name;
        if (registry.equals(HUB) && !repository.contains("/")) {
            repository = "library/" + repository;
        }
        require(repository.length() <= LONGEST_NAME, text, "a name has at most " + LONGEST_NAME + " characters");
        require(
                REPOSITORY.matcher(repository).matches(),
                text,
                "a name has lower-case letters and digits, with . _ - or / between them");
        return new ImageReference(registry, repository, tag, digest);
    }

    /** In {@code tools/python} the first part is a user of Docker Hub, whose name has none of these marks. */
    private static boolean isHost(String first) {
        return first.equals("localhost")
                || first.contains(".")
                || first.contains(":")
                || !first.equals(first.toLowerCase(Locale.ROOT));
    }

    private static String registry(String host, String text) {
        int colon = host.lastIndexOf(':');
        require(
                host.length() <= LONGEST_NAME
                        && HOST.matcher(host).matches()
                        && (colon <= host.lastIndexOf(']') || Integer.parseInt(host.substring(colon + 1)) <= LAST_PORT),
                text,
                "a registry is HOST or HOST:PORT");
        return host.equals("index." + HUB) ? HUB : host;
    }

    private static void require(boolean condition, String text, String remedy) {
        if (!condition) {
            // A pasted URL can have a password before its host.
            String shown = text.replaceFirst("(?s)^(\\w+://)?[^/]*@(?!sha\\d+:)", "$1...@");
            throw new IllegalArgumentException("image " + Text.quoted(shown) + " is no valid reference: " + remedy);
        }
    }
}
