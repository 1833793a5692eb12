package cage.image.manifest.impl;

import cage.api.Text;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** The name of some bytes. Both parts of one that {@link #parse} has read are safe as the names of files. */
public record Digest(String algorithm, String hex) {
    private static final String USUAL = "sha256";
    private static final Pattern FORM = Pattern.compile("sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}");
    private static final int BUFFER_BYTES = 1 << 16;

    public static Digest parse(String text) throws IOException {
        if (!isValid(text)) {
            throw new IOException(Text.quoted(text) + " is no sha256 or sha512 digest");
        }
        int colon = text.indexOf(':');
        return new Digest(text.substring(0, colon), text.substring(colon + 1));
    }

    public static boolean isValid(String text) {
        return FORM.matcher(text).matches();
    }

    /** Returns the SHA-256. */
    public static Digest of(byte[] bytes) {
        return of(USUAL, bytes);
    }

    /** Returns the SHA-256. */
    public static Digest of(Path file) throws IOException {
        return result(USUAL, fed(newHash(USUAL), file));
    }

    /** Returns the digest of other bytes in this one's algorithm. */
    public Digest like(byte[] bytes) {
        return of(algorithm, bytes);
    }

    /** Returns an empty hash of this one's algorithm. */
    public MessageDigest newHash() {
        return newHash(algorithm);
    }

    /** Finishes a hash, and fails unless it comes to this digest. */
    public void check(String subject, MessageDigest hash) throws IOException {
        check(subject, result(algorithm, hash));
    }

    public void check(String subject, Digest found) throws IOException {
        if (!found.equals(this)) {
            throw new IOException(subject + " is damaged: its digest is " + found + ", and should be " + this);
        }
    }

    public void check(String subject, byte[] bytes) throws IOException {
        check(subject, like(bytes));
    }

    public void check(String subject, Path file) throws IOException {
        check(subject, fed(newHash(), file));
    }

    @Override
    public String toString() {
        return algorithm + ":" + hex;
    }

    private static Digest of(String algorithm, byte[] bytes) {
        MessageDigest hash = newHash(algorithm);
        hash.update(bytes);
        return result(algorithm, hash);
    }

    private static MessageDigest fed(MessageDigest hash, Path file) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
        try (FileChannel in = FileChannel.open(file)) {
            while (in.read(buffer.clear()) >= 0) {
                hash.update(buffer.flip());
            }
        }
        return hash;
    }

    private static Digest result(String algorithm, MessageDigest hash) {
        return new Digest(algorithm, HexFormat.of().formatHex(hash.digest()));
    }

    private static MessageDigest newHash(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm.replace("sha", "SHA-"));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has " + algorithm, e);
        }
    }
}
