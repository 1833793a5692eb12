package cage.gateway.inspect.impl;

import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Reads a ClientHello (RFC 8446, 4.1.2), and refuses one in which two servers could find different names. */
final class ClientHello {
    private static final int VERSION_AND_RANDOM = 34;
    private static final int SERVER_NAME = 0;
    private static final int HOST_NAME = 0;

    private ClientHello() {}

    /** Returns the server name, if there is one, from what follows the message's type and length. */
    static @Nullable String serverName(ByteBuf hello) throws DeniedException {
        take(hello, VERSION_AND_RANDOM);
        take(hello, byteOf(hello)); // session
        take(hello, shortOf(hello)); // cipher suites
        take(hello, byteOf(hello)); // compression methods
        if (!hello.isReadable()) {
            return null;
        }
        ByteBuf extensions = rest(hello);
        BitSet types = new BitSet();
        String name = null;
        while (extensions.isReadable()) {
            int type = shortOf(extensions);
            ByteBuf extension = take(extensions, shortOf(extensions));
            if (types.get(type)) {
                throw new DeniedException("the TLS hello has extension " + type + " twice");
            }
            types.set(type);
            if (type == SERVER_NAME) {
                ByteBuf names = rest(extension);
                if (byteOf(names) != HOST_NAME) {
                    throw malformed();
                }
                name = rest(names).toString(StandardCharsets.ISO_8859_1);
            }
        }
        return name;
    }

    static DeniedException malformed() {
        return new DeniedException("the TLS hello is malformed");
    }

    /** Takes a vector that nothing may follow. */
    private static ByteBuf rest(ByteBuf bytes) throws DeniedException {
        if (shortOf(bytes) != bytes.readableBytes()) {
            throw malformed();
        }
        return bytes;
    }

    private static int byteOf(ByteBuf bytes) throws DeniedException {
        return take(bytes, 1).readUnsignedByte();
    }

    private static int shortOf(ByteBuf bytes) throws DeniedException {
        return take(bytes, 2).readUnsignedShort();
    }

    private static ByteBuf take(ByteBuf bytes, int count) throws DeniedException {
        if (count > bytes.readableBytes()) {
            throw malformed();
        }
        return bytes.readSlice(count);
    }
}
