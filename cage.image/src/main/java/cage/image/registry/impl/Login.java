package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;

/** What the user's files hold for a repository. None shows a secret in its {@code toString}. */
sealed interface Login {
    /** Returns what to tell a user whom the registry has refused. */
    String advice();

    static String encode(String user, String password) {
        return Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    private static String check(String source) {
        return "check the name, and the login in " + source;
    }

    /** No login, with the reason. A public image needs none, so a broken file or helper matters only on a refusal. */
    record Anonymous(String advice) implements Login {}

    record UserPassword(String user, String password, String source) implements Login {
        @Override
        public String advice() {
            return check(source);
        }

        @Override
        public String toString() {
            return source;
        }
    }

    /** A refresh token of OAuth 2. */
    record IdentityToken(String token, String source) implements Login {
        @Override
        public String advice() {
            return check(source);
        }

        @Override
        public String toString() {
            return source;
        }
    }
}
