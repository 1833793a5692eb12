package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Answers a registry's challenges, and keeps the answer for all threads. */
final class Authorizer {
    private static final int MOST_BYTES = 1 << 20;

    /** What fits in a header, and in a socket's buffer. */
    private static final Pattern TOKEN = Pattern.compile("[!-~]{1,32768}");

    private final WebClient client;
    private final LoginFiles logins;
    private final Complaints complaints;
    private final Waits waits;
    private final String scope;
    private final ReentrantLock renewing = new ReentrantLock();
    private volatile @Nullable Login login;
    private volatile @Nullable String header;

    Authorizer(WebClient client, LoginFiles logins, Complaints complaints, Waits waits, String repository) {
        this.client = client;
        this.logins = logins;
        this.complaints = complaints;
        this.waits = waits;
        scope = "repository:" + repository + ":pull";
    }

    /** Returns the value of Authorization, which is null until the registry has asked for one. */
    @Nullable
    String header() {
        return header;
    }

    String advice() {
        Login used = login;
        return used == null ? "check the name; the registry asked for no Basic or Bearer login" : used.advice();
    }

    /** Answers a 401 to a request, and returns whether there is now something else to send than that had. */
    boolean renew(WebRequest refused, List<String> challenges) throws IOException {
        String sent = refused.headers().get(WebRequest.AUTHORIZATION);
        try {
            renewing.lockInterruptibly();
        } catch (InterruptedException e) {
            throw Waits.interrupted();
        }
        try {
            if (Objects.equals(header, sent)) {
                Challenge bearer = Challenge.find("bearer", challenges);
                if (bearer != null) {
                    header = "Bearer " + token(refused, bearer, findLogin());
                } else if (Challenge.find("basic", challenges) != null) {
                    header = basic(findLogin());
                }
            }
            return header != null && !Objects.equals(header, sent);
        } finally {
            renewing.unlock();
        }
    }

    /** A cloud's helper gives passwords that expire, so a login is looked up anew. The lack of one is not. */
    private Login findLogin() throws IOException {
        Login found = login instanceof Login.Anonymous none ? none : logins.find();
        waits.check();
        login = found;
        return found;
    }

    private @Nullable String basic(Login from) {
        return from instanceof Login.UserPassword pair
                ? "Basic " + complaints.hide(Login.encode(pair.user(), complaints.hide(pair.password())))
                : null;
    }

    private String token(WebRequest refused, Challenge challenge, Login from) throws IOException {
        WebClient.Arrival arrival = client.follow(tokenRequest(refused, challenge, from));
        try (WebReply reply = arrival.reply()) {
            if (reply.status() != 200) {
                throw complaints.aboutToken(arrival, from.advice());
            }
            JsonObject json = JsonFields.parse(reply.readAll(MOST_BYTES, "a token"));
            for (String field : List.of("token", "access_token")) {
                if (json != null && TOKEN.matcher(JsonFields.text(json, field)).matches()) {
                    return complaints.hide(JsonFields.text(json, field));
                }
            }
            throw new IOException("the token server " + reply.request().origin() + " gives no usable token");
        }
    }

    private WebRequest tokenRequest(WebRequest refused, Challenge challenge, Login from) throws IOException {
        if (challenge.parameter("realm").isEmpty()) {
            throw new IOException(refused.origin() + " asks for a token, but names no realm to get it from");
        }
        WebRequest realm = WebRequest.get(refused.origin(), refused.target()).movedTo(challenge.parameter("realm"));
        Set<String> scopes = new LinkedHashSet<>(List.of(scope));
        scopes.addAll(List.of(challenge.parameter("scope").split(" ", -1)));
        scopes.remove("");
        String service = challenge.parameter("service");
        StringBuilder fields = new StringBuilder(service.isEmpty() ? "" : "&service=" + encode(service));
        if (from instanceof Login.IdentityToken identity) {
            return realm.posting("grant_type=refresh_token&client_id=cage" + fields + "&scope="
                    + encode(String.join(" ", scopes)) + "&refresh_token="
                    + complaints.hide(encode(complaints.hide(identity.token()))));
        }
        scopes.forEach(each -> fields.append("&scope=").append(encode(each)));
        if (from instanceof Login.UserPassword pair) {
            fields.append("&account=").append(encode(pair.user()));
        }
        fields.setCharAt(0, realm.target().contains("?") ? '&' : '?');
        return WebRequest.get(realm.origin(), realm.target() + fields).with(WebRequest.AUTHORIZATION, basic(from));
    }

    private static String encode(String value) {
        return URLEncoder.encode(value, UTF_8);
    }
}
