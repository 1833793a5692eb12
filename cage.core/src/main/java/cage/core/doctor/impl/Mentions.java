package cage.core.doctor.impl;

import cage.api.Network;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The hosts and ports in a command's arguments and variables. A lookup has no port, so these are the best guess. */
final class Mentions {
    private static final int MOST = 1000;
    private static final int SSH = 22;
    private static final String HOST = "(?<host>[\\p{L}\\p{N}][\\p{L}\\p{N}._-]{0,253}+)";
    private static final String PORT = "(?<port>[0-9]{1,5}+)(?![\\w@<>])";
    private static final Pattern URL = Pattern.compile(
            "(?<![a-zA-Z])(?<scheme>[a-zA-Z]{2,12}+)://(?:[^\\s/@]{0,500}+@)?+" + HOST + "(?::" + PORT + ")?");

    /** As in {@code db:5432}, {@code nc db 5432} and bash's {@code /dev/tcp/db/5432}. */
    private static final Pattern PAIR = Pattern.compile(
            "(?<![\\p{L}\\p{N}._-])(?:(?<=/dev/tcp/)|(?![^/: ]{1,254}+/))" + HOST + "[:/ ](?=" + PORT + ")");

    /** As in {@code git@example.org:project}. */
    private static final Pattern REMOTE_PATH = Pattern.compile("@" + HOST + ":(?![0-9])");

    private static final Map<String, Integer> SCHEMES = Map.ofEntries(
            Map.entry("http", 80),
            Map.entry("ws", 80),
            Map.entry("https", 443),
            Map.entry("wss", 443),
            Map.entry("ssh", SSH),
            Map.entry("git", 9418),
            Map.entry("postgres", 5432),
            Map.entry("postgresql", 5432),
            Map.entry("mysql", 3306),
            Map.entry("redis", 6379));

    private final Map<String, Set<Integer>> inUrls = new LinkedHashMap<>();
    private final Map<String, Set<Integer>> elsewhere = new LinkedHashMap<>();

    Mentions(List<String> texts) {
        for (String text : texts) {
            Matcher url = URL.matcher(text);
            for (int i = 0; i < MOST && url.find(); i++) {
                Integer usual = SCHEMES.get(url.group("scheme").toLowerCase(Locale.ROOT));
                add(inUrls, url.group("host"), url.group("port") == null ? usual : Integer.valueOf(url.group("port")));
            }
            Matcher pair = PAIR.matcher(text);
            for (int i = 0; i < MOST && pair.find(); i++) {
                add(elsewhere, pair.group("host"), Integer.valueOf(pair.group("port")));
            }
            REMOTE_PATH.matcher(text).results().limit(MOST).forEach(path -> add(elsewhere, path.group(1), SSH));
        }
    }

    static Mentions of(View view) {
        List<String> texts =
                new ArrayList<>(List.of(String.join(" ", view.command().arguments())));
        Stream.of(
                        view.command().env().keySet(),
                        view.command().keepEnv(),
                        view.policy().env().keySet(),
                        view.policy().keepEnv())
                .flatMap(Set::stream)
                .forEach(name -> view.variable(name).ifPresent(texts::add));
        return new Mentions(texts);
    }

    List<String> hostsOfUrls() {
        return List.copyOf(inUrls.keySet());
    }

    /** A URL's word counts first, since any number can look like a port. */
    Set<Integer> ports(String host) {
        return inUrls.getOrDefault(host, elsewhere.getOrDefault(host, Set.of()));
    }

    private static void add(Map<String, Set<Integer>> all, String host, @Nullable Integer port) {
        if (port == null || all.size() >= MOST) {
            return;
        }
        try {
            String name =
                    Network.filtered().allow(host + ":" + port).allowed().get(0).host();
            all.computeIfAbsent(name, first -> new LinkedHashSet<>()).add(port);
        } catch (IllegalArgumentException e) {
            // It is an address, or only looks like a host and a port.
        }
    }
}
