package cage.gateway.inspect.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Objects;

/** TLS messages and records. A character stands for one byte. */
final class Hellos {
    static final String CHANGE_CIPHER_SPEC = record(20, "\1");
    static final String ACCEPTED = record(22, serverHello("r".repeat(32)));

    private Hellos() {}

    /** What curl 7.88, Node 20 or Python 3 sent first to {@link Inspected#HOST}. */
    static String captured(String client) throws IOException {
        try (InputStream hex = Objects.requireNonNull(Hellos.class.getResourceAsStream(client + ".hex"))) {
            return bytes(new String(hex.readAllBytes(), ISO_8859_1));
        }
    }

    static String bytes(String hex) {
        return new String(HexFormat.of().parseHex(hex.replaceAll("\\s", "")), ISO_8859_1);
    }

    static String helloFor(String name) {
        return record(22, hello(serverName(name)));
    }

    static String hello(String... extensions) {
        String start = "\3\3" + "r".repeat(32) + vector(1, "session") + vector(2, "\23\1") + vector(1, "\0");
        return "\1" + vector(3, start + vector(2, String.join("", extensions)));
    }

    static String retryRequest() throws NoSuchAlgorithmException {
        byte[] random = MessageDigest.getInstance("SHA-256").digest("HelloRetryRequest".getBytes(ISO_8859_1));
        return serverHello(new String(random, ISO_8859_1));
    }

    private static String serverHello(String random) {
        return "\2" + vector(3, "\3\3" + random + vector(1, "session") + "\23\1\0" + vector(2, ""));
    }

    static String serverName(String name) {
        return extension(0, vector(2, "\0" + vector(2, name)));
    }

    static String extension(int type, String content) {
        return number(2, type) + vector(2, content);
    }

    static String record(int type, String content) {
        return (char) type + "\3\3" + vector(2, content);
    }

    static String records(String message, int size) {
        StringBuilder records = new StringBuilder();
        for (int at = 0; at < message.length(); at += size) {
            records.append(record(22, message.substring(at, Math.min(message.length(), at + size))));
        }
        return records.toString();
    }

    static String vector(int lengthBytes, String content) {
        return number(lengthBytes, content.length()) + content;
    }

    private static String number(int size, int value) {
        return size == 0 ? "" : number(size - 1, value >> 8) + (char) (value & 0xff);
    }
}
