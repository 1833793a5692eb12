package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;

/** Builds tar files header by header, because a library would refuse to write the hostile ones. */
final class Tar {
    static final long MODIFIED = 1_700_000_000;

    private static final int RECORD = 512;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    Tar file(String name, String content) {
        return file(name, content, 0644);
    }

    Tar file(String name, String content, int mode) {
        return entry('0', name, mode, content.getBytes(UTF_8));
    }

    Tar folder(String name, int mode) {
        return header('5', name, "", mode, 0);
    }

    Tar symlink(String name, String target) {
        return header('2', name, target, 0777, 0);
    }

    Tar hardLink(String name, String target) {
        return header('1', name, target, 0644, 0);
    }

    /** Extends the next entry with PAX records, each given as {@code key=value}. */
    Tar pax(String... records) {
        StringBuilder text = new StringBuilder();
        for (String record : records) {
            text.append("%08d %s\n".formatted(record.getBytes(UTF_8).length + 10, record));
        }
        return entry('x', "pax", 0644, text.toString().getBytes(UTF_8));
    }

    Tar entry(char type, String name, int mode, byte[] data) {
        header(type, name, "", mode, data.length);
        out.writeBytes(Arrays.copyOf(data, (data.length + RECORD - 1) / RECORD * RECORD));
        return this;
    }

    /** Each character of a name is one byte. */
    Tar header(char type, String name, String link, int mode, long size) {
        byte[] header = new byte[RECORD];
        put(header, 0, name);
        put(header, 100, "0" + Integer.toOctalString(mode));
        put(header, 124, Long.toOctalString(size));
        put(header, 136, Long.toOctalString(MODIFIED));
        put(header, 148, " ".repeat(8) + type + link);
        put(header, 257, "ustar\0" + "00");
        int sum = 0;
        for (byte b : header) {
            sum += b & 0xff;
        }
        put(header, 148, "0" + Integer.toOctalString(sum) + "\0");
        out.writeBytes(header);
        return this;
    }

    byte[] bytes() {
        return Arrays.copyOf(out.toByteArray(), out.size() + 2 * RECORD);
    }

    private static void put(byte[] header, int offset, String text) {
        System.arraycopy(text.getBytes(ISO_8859_1), 0, header, offset, text.length());
    }
}
