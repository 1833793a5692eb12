package cage.api.proxies;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.URI;
import java.net.URLDecoder;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The variables {@code https_proxy}, {@code http_proxy}, {@code all_proxy} and {@code no_proxy}. */
final class EnvironmentProxies implements Proxies {
    private static final String HOST = "(?<host>\\[[0-9A-Fa-f:.]+]|[\\w.-]+)(?::(?<port>[0-9]{1,5}))?";
    private static final Pattern HOST_AND_PORT = Pattern.compile(HOST);
    private static final Pattern URL =
            Pattern.compile("(?:(?<scheme>\\w+)://)?(?:(?<user>[^:]*)(?::(?<password>.*))?@)?" + HOST + "/?");
    private static final Pattern ADDRESSES = Pattern.compile("([^/]+)(?:/([0-9]{1,3}))?");
    private static final String BYTE = "(?:25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])";
    private static final Pattern IPV4 = Pattern.compile(BYTE + "(?:\\." + BYTE + "){3}");
    private static final List<String> LOOPBACK = List.of("localhost", "127.0.0.0/8", "::1");

    private final Map<String, String> environment;

    EnvironmentProxies(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public List<Proxy> select(URI server) throws IOException {
        String variable = variableFor(server);
        if (value(variable).isEmpty() || isExempt(server)) {
            return List.of(Proxy.NO_PROXY);
        }
        Matcher url = parse(variable);
        String scheme = Objects.requireNonNullElse(url.group("scheme"), "http").toLowerCase(Locale.ROOT);
        Proxy.Type type =
                switch (scheme) {
                    case "http" -> Proxy.Type.HTTP;
                    case "socks5", "socks5h" -> Proxy.Type.SOCKS;
                    default -> throw new IOException(variable + ": expected an http or socks5 proxy, not " + scheme);
                };
        int port = portOf(url, type == Proxy.Type.HTTP ? 80 : 1080);
        return List.of(new Proxy(type, InetSocketAddress.createUnresolved(url.group("host"), port)));
    }

    @Override
    public void connectFailed(URI server, Proxy proxy, IOException failure) {}

    @Override
    public @Nullable PasswordAuthentication credentials(URI server, Proxy proxy, String realm) throws IOException {
        Matcher url = parse(variableFor(server));
        String user = url.group("user");
        String password = Objects.requireNonNullElse(url.group("password"), "");
        return user == null
                ? null
                : new PasswordAuthentication(decode(user), decode(password).toCharArray());
    }

    private String variableFor(URI server) {
        String own = server.getScheme() + "_proxy";
        return value(own).isEmpty() ? "all_proxy" : own;
    }

    private String value(String variable) {
        // A web server gives a CGI program the request's Proxy header as HTTP_PROXY.
        boolean forged = variable.equals("http_proxy") && environment.containsKey("REQUEST_METHOD");
        String upper = forged ? "" : environment.getOrDefault(variable.toUpperCase(Locale.ROOT), "");
        return environment.getOrDefault(variable, upper).strip();
    }

    /** The message does not quote the value, which may hold a password. */
    private Matcher parse(String variable) throws IOException {
        Matcher url = URL.matcher(value(variable));
        if (!url.matches() || portOf(url, 0) > 0xffff) {
            throw new IOException(variable + ": expected [SCHEME://][USER:PASSWORD@]HOST[:PORT]");
        }
        return url;
    }

    private boolean isExempt(URI server) {
        // A URI has no host if the name has an underscore.
        Matcher authority = HOST_AND_PORT.matcher(server.getRawAuthority());
        if (!authority.matches()) {
            return false;
        }
        String host = authority.group("host");
        int port = portOf(authority, server.getScheme().equals("http") ? 80 : 443);
        return LOOPBACK.stream().anyMatch(entry -> covers(entry, host, port))
                || Pattern.compile("[,\\s]+")
                        .splitAsStream(value("no_proxy").toLowerCase(Locale.ROOT))
                        .anyMatch(entry -> entry.equals("*") || covers(entry, host, port));
    }

    private static boolean covers(String entry, String host, int port) {
        Matcher named = HOST_AND_PORT.matcher(entry.replaceFirst("^\\*?\\.", ""));
        if (named.matches() && portOf(named, port) != port) {
            return false;
        }
        String hosts = named.matches() ? named.group("host").replaceFirst("\\.$", "") : entry;
        byte[] address = literal(host);
        return address == null ? host.equals(hosts) || host.endsWith("." + hosts) : contains(hosts, address);
    }

    private static boolean contains(String addresses, byte[] address) {
        Matcher range = ADDRESSES.matcher(addresses);
        byte[] first = range.matches() ? literal(range.group(1)) : null;
        if (first == null || first.length != address.length) {
            return false;
        }
        int free = range.group(2) == null ? 0 : address.length * Byte.SIZE - Integer.parseInt(range.group(2));
        return new BigInteger(1, first).xor(new BigInteger(1, address)).bitLength() <= free;
    }

    /** Returns null for a name, and looks nothing up: what is in brackets is an IPv6 address or an error. */
    private static byte @Nullable [] literal(String host) {
        try {
            if (host.contains(":")) {
                return InetAddress.getByName(host.startsWith("[") ? host : "[" + host + "]")
                        .getAddress();
            }
            return IPV4.matcher(host).matches() ? InetAddress.getByName(host).getAddress() : null;
        } catch (UnknownHostException e) {
            return null;
        }
    }

    private static int portOf(Matcher matched, int usual) {
        String port = matched.group("port");
        return port == null ? usual : Integer.parseInt(port);
    }

    /** A plus sign, and a percent sign that starts no escape, stand for themselves. */
    private static String decode(String text) {
        return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
    }
}
