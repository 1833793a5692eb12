package cage.core.system.impl;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * The file that names the current tree, and says what it was made from. It is a cache: one of another version, or a
 * damaged one, counts as missing.
 *
 * @param boot the host's boot id; a tree is not synced, so it is not trusted after a restart
 * @param made when the tree was written, in milliseconds since 1970
 * @param digest of all that the tree holds
 * @param bound the paths, from the root, at which the host's own file or folder is mounted
 */
record Index(String tree, String boot, long made, String digest, List<String> bound, Stamps urgent, Stamps others) {
    static final int VERSION = 1;

    private static final int MAGIC = 0x63737973;

    static @Nullable Index read(Path file) {
        try (InputStream stored = new FileInputStream(file.toFile())) {
            byte[] bytes = stored.readAllBytes();
            DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
            if (in.readInt() != MAGIC || in.readInt() != VERSION || in.readLong() != sum(bytes, 16)) {
                return null;
            }
            String tree = in.readUTF();
            String boot = in.readUTF();
            long made = in.readLong();
            String digest = in.readUTF();
            List<String> bound = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                bound.add(in.readUTF());
            }
            return new Index(tree, boot, made, digest, bound, Stamps.read(in), Stamps.read(in));
        } catch (IOException e) {
            return null;
        }
    }

    byte[] toBytes() throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(body);
        out.writeUTF(tree);
        out.writeUTF(boot);
        out.writeLong(made);
        out.writeUTF(digest);
        out.writeInt(bound.size());
        for (String path : bound) {
            out.writeUTF(path);
        }
        urgent.write(out);
        others.write(out);

        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        out = new DataOutputStream(whole);
        out.writeInt(MAGIC);
        out.writeInt(VERSION);
        out.writeLong(sum(body.toByteArray(), 0));
        body.writeTo(out);
        return whole.toByteArray();
    }

    private static long sum(byte[] bytes, int from) {
        CRC32 sum = new CRC32();
        sum.update(bytes, from, bytes.length - from);
        return sum.getValue();
    }
}
