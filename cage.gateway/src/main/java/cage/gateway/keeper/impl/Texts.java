package cage.gateway.keeper.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Texts on a keeper's stdin, of any length. Both ends are of one build. */
final class Texts {
    private Texts() {}

    static void write(DataOutput out, Collection<?> values) throws IOException {
        out.writeInt(values.size());
        for (Object value : values) {
            writeBytes(out, value.toString().getBytes(UTF_8));
        }
    }

    static List<String> read(DataInput in) throws IOException {
        List<String> values = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            values.add(new String(readBytes(in), UTF_8));
        }
        return values;
    }

    static void writeBytes(DataOutput out, byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    static byte[] readBytes(DataInput in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return bytes;
    }
}
