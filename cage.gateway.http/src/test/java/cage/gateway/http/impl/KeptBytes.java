package cage.gateway.http.impl;

import io.netty.buffer.ByteBuf;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** Adds up the buffers and texts that one of this package's objects keeps, without those that connections share. */
final class KeptBytes {
    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    private KeptBytes() {}

    static int of(Object root) throws IllegalAccessException {
        return new KeptBytes().sizeOf(root);
    }

    private int sizeOf(Object object) throws IllegalAccessException {
        if (object == null || object instanceof Needles || object instanceof Spelling || !seen.add(object)) {
            return 0;
        }
        int size = ownSizeOf(object);
        if (object instanceof Iterable<?> members) {
            for (Object member : members) {
                size += sizeOf(member);
            }
        }
        for (Class<?> type = object.getClass();
                type.getName().startsWith("cage.gateway.http.");
                type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                field.setAccessible(true);
                size += Modifier.isStatic(field.getModifiers()) ? 0 : sizeOf(field.get(object));
            }
        }
        return size;
    }

    private static int ownSizeOf(Object object) {
        if (object instanceof byte[] bytes) {
            return bytes.length;
        }
        if (object instanceof ByteBuf buffer) {
            return buffer.capacity();
        }
        if (object instanceof ByteBuffer buffer) {
            return buffer.capacity();
        }
        if (object instanceof StringBuilder text) {
            return text.capacity();
        }
        return object instanceof String text ? text.length() : 0;
    }
}
