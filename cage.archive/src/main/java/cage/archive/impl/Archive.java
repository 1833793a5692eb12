package cage.archive.impl;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.function.LongConsumer;

/** A tar file that holds a root. */
final class Archive {
    /**
     * Past either figure, the whole archive is held against the limits before more is written. That reads it twice,
     * which ordinary roots are spared.
     */
    private static final long SURVEY_ENTRIES = 20_000;

    private static final long SURVEY_BYTES = 1L << 30;

    private final Path file;

    Archive(Path file) {
        this.file = file;
    }

    /** Returns the SHA-256 of the file. One that is too large or does not start as a tar file is refused unread. */
    String digest(ArchiveLimits limits) throws IOException {
        limits.checkBytes(Files.size(file));
        try (InputStream in = Files.newInputStream(file);
                TarReader tar = new TarReader(in, limits)) {
            if (tar.next() == null) {
                throw new IOException("it holds no files");
            }
        }
        try (DigestInputStream in = digesting()) {
            return finish(in);
        }
    }

    /** Writes the archive into an empty folder and returns the size of its files. */
    long extract(String digest, Path root, ArchiveLimits limits, LongConsumer progress) throws IOException {
        try (DigestInputStream in = digesting();
                TarReader tar = new TarReader(in, limits)) {
            RootWriter writer = new RootWriter(root, limits, () -> progress.accept(tar.position()));
            boolean surveyed = false;
            for (Member member = tar.next(); member != null; member = tar.next()) {
                if (!surveyed && (tar.entries() > SURVEY_ENTRIES || tar.bytes() > SURVEY_BYTES)) {
                    survey(limits);
                    surveyed = true;
                }
                writer.add(member, tar);
            }
            if (!finish(in).equals(digest)) {
                throw new IOException("it changed while it was read; try again once it is complete");
            }
            writer.finish();
            LayeredImages.refuse(root);
            progress.accept(Files.size(file));
            return tar.bytes();
        }
    }

    private void survey(ArchiveLimits limits) throws IOException {
        try (InputStream in = Files.newInputStream(file);
                TarReader tar = new TarReader(in, limits)) {
            while (tar.next() != null) {
                // The reader checks the limits.
            }
        }
    }

    private DigestInputStream digesting() throws IOException {
        try {
            MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
            return new DigestInputStream(Files.newInputStream(file), sha256);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }

    private static String finish(DigestInputStream in) throws IOException {
        in.transferTo(OutputStream.nullOutputStream());
        return HexFormat.of().formatHex(in.getMessageDigest().digest());
    }
}
