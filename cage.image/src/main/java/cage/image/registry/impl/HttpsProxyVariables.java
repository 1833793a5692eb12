package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.URLDecoder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The variables {@code https_proxy}, {@code all_proxy} and {@code no_proxy}, in either case. */
final class HttpsProxyVariables implements ProxyChoice {
    private static final Pattern SETTING =
            Pattern.compile("(?i)(?:http://|(socks5h?://))?(?!\\w+://)(?:(.*)@)?([^/@]+)/?");
    private static final String BYTE = "(?:25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])";
    private static final Pattern NETWORK = Pattern.compile(
            "\\[?(" + BYTE + "(?:\\." + BYTE + "){3}|[0-9a-f]*(?::[0-9a-f]*){2,7})]?(?:/([0-9]{1,3}))?");
    private static final int SOCKS_PORT = 1080;

    private final Map<String, String> environment;

    HttpsProxyVariables(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public List<Proxy> to(Origin server) throws IOException {
        if (setting().isEmpty()) {
            return DIRECT;
        }
        for (String entry : variable("no_proxy").toLowerCase(Locale.ROOT).split("[,\\s]+", -1)) {
            if (exempts(entry, server)) {
                return DIRECT;
            }
        }
        Matcher parts = SETTING.matcher(setting());
        Origin proxy = parts.matches() ? Origin.of(false, parts.group(3)) : null;
        if (proxy == null) {
            throw new IOException(
                    "https_proxy or all_proxy is not [http://][USER:PASSWORD@]HOST[:PORT] or socks5://HOST[:PORT]");
        }
        boolean socks = parts.group(1) != null;
        int port = socks && !parts.group(3).endsWith(":" + proxy.port()) ? SOCKS_PORT : proxy.port();
        return List.of(new Proxy(
                socks ? Proxy.Type.SOCKS : Proxy.Type.HTTP,
                InetSocketAddress.createUnresolved(proxy.bareHost(), port)));
    }

    @Override
    public @Nullable PasswordAuthentication login(Origin server, InetSocketAddress proxy, String realm) {
        Matcher parts = SETTING.matcher(setting());
        if (!parts.matches() || parts.group(2) == null) {
            return null;
        }
        String[] pair = parts.group(2).split(":", 2);
        return new PasswordAuthentication(
                unescaped(pair[0]), unescaped(pair.length == 2 ? pair[1] : "").toCharArray());
    }

    private String setting() {
        return variable(variable("https_proxy").isEmpty() ? "all_proxy" : "https_proxy");
    }

    private String variable(String name) {
        return environment
                .getOrDefault(name, environment.getOrDefault(name.toUpperCase(Locale.ROOT), ""))
                .strip();
    }

    private static boolean exempts(String entry, Origin server) {
        Matcher network = NETWORK.matcher(entry);
        Matcher address = NETWORK.matcher(server.host());
        if (network.matches() && address.matches()) {
            byte[] first = bytes(network.group(1));
            byte[] own = bytes(address.group(1));
            int hostBits = network.group(2) == null ? 0 : own.length * Byte.SIZE - Integer.parseInt(network.group(2));
            return own.length > 0
                    && own.length == first.length
                    && new BigInteger(1, own)
                            .shiftRight(hostBits)
                            .equals(new BigInteger(1, first).shiftRight(hostBits));
        }
        String suffix = "." + entry.replaceFirst("^\\*?\\.", "");
        String name = "." + server.host();
        return entry.equals("*")
                || (!entry.isEmpty() && (name.endsWith(suffix) || (name + ":" + server.port()).endsWith(suffix)));
    }

    /** In brackets, a bad IPv6 address is not looked up as a name. */
    private static byte[] bytes(String literal) {
        try {
            return InetAddress.getByName(literal.contains(":") ? "[" + literal + "]" : literal)
                    .getAddress();
        } catch (IOException e) {
            return new byte[0];
        }
    }

    /** Only a percent sign before two digits means anything. */
    private static String unescaped(String text) {
        return URLDecoder.decode(text.replaceAll("%(?![0-9a-fA-F]{2})", "%25").replace("+", "%2B"), UTF_8);
    }
}
