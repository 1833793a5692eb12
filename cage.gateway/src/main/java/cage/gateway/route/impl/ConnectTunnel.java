package cage.gateway.route.impl;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import cage.gateway.route.impl.ProxyRefusal.Remedy;
import java.io.IOException;
import java.net.PasswordAuthentication;
import java.util.Base64;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A tunnel through an HTTP proxy (RFC 9110, 9.3.6). */
final class ConnectTunnel extends Tunnel {
    private static final int MAX_ANSWER = 16 * 1024;
    private static final Pattern STATUS = Pattern.compile("HTTP/1\\.[01] +(([1-9][0-9][0-9])(?: [ -~]{1,60})?)");
    private static final Pattern BASIC =
            Pattern.compile("(?im)^Proxy-Authenticate:(?:.*,)?[ \t]*Basic\\b(?:.*?realm=\"([^\"\n]*)\")?");

    private final String authority;
    private final @Nullable PasswordAuthentication credentials;
    private StringBuilder head = new StringBuilder();
    private boolean lineIsEmpty;
    private int read;

    ConnectTunnel(String authority, @Nullable PasswordAuthentication credentials) {
        this.authority = authority;
        this.credentials = credentials;
    }

    /** Returns the line of a request's head that carries credentials, or nothing. */
    static String authorization(@Nullable PasswordAuthentication credentials) {
        if (credentials == null) {
            return "";
        }
        String pair = credentials.getUserName() + ":" + new String(credentials.getPassword());
        return "Proxy-Authorization: Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8)) + "\r\n";
    }

    @Override
    void begin() throws IOException {
        String request =
                "CONNECT " + authority + " HTTP/1.1\r\nHost: " + authority + "\r\n" + authorization(credentials);
        send((request + "\r\n").getBytes(US_ASCII));
    }

    @Override
    boolean take(int b) throws IOException {
        if (++read > MAX_ANSWER) {
            throw new IOException("its answer is over " + MAX_ANSWER + " bytes");
        }
        if (b == '\r') {
            return false;
        }
        head.append((char) b);
        boolean ended = b == '\n' && lineIsEmpty;
        lineIsEmpty = b == '\n';
        if (b != '\n') {
            return false;
        }
        Matcher status = STATUS.matcher(head);
        if (!status.lookingAt()) {
            throw new IOException("its answer is not HTTP");
        }
        return ended && opens(Integer.parseInt(status.group(2)), "it answered " + status.group(1));
    }

    private boolean opens(int status, String answer) throws ProxyRefusal {
        Matcher basic = BASIC.matcher(head);
        head = new StringBuilder(0);
        if (status < 300) {
            return status >= 200;
        }
        if (status != 407) {
            boolean forbidden = status == 403 || status == 405 || status == 501;
            throw new ProxyRefusal(answer, forbidden ? Remedy.NO_TUNNEL : Remedy.NONE);
        }
        if (!basic.find()) {
            throw new ProxyRefusal(answer + ", and does not offer Basic authentication", Remedy.NONE);
        }
        throw new ProxyRefusal(answer, Remedy.PASSWORD, Objects.requireNonNullElse(basic.group(1), ""));
    }
}
