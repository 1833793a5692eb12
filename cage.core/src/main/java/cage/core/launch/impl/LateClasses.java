package cage.core.launch.impl;

import cage.api.Network;
import cage.api.SandboxException;
import cage.core.spi.AddressRange;
import cage.core.spi.Extensions;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads now what an engine may need later. Once a web application has stopped, its class loader refuses every class
 * that it has not been asked for, even the JDK's. Its sandboxes can end after that, and its engine rests only then.
 */
final class LateClasses {
    private static final Logger LOG = LoggerFactory.getLogger(LateClasses.class);

    /** A class's name in a class file: by itself, or within a descriptor. */
    private static final Pattern NAME = Pattern.compile("(?:^|L)((?:[a-z][a-z0-9]*/)+[A-Z][\\w$]*)", Pattern.MULTILINE);

    private static final int HEADER_BYTES = 8;

    // The tags of a constant pool's entries, from section 4.4 of the JVM's specification.
    private static final int UTF8 = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int STRING = 8;
    private static final int METHOD_HANDLE = 15;
    private static final int METHOD_TYPE = 16;

    private final Set<String> seen = new HashSet<>();

    /** Loads what these classes name, and so on through cage's. The system's loader never stops, and is spared that. */
    void loadFrom(Class<?>... roots) {
        Deque<Class<?>> unread = new ArrayDeque<>(List.of(roots));
        while (!unread.isEmpty()) {
            Class<?> user = unread.remove();
            if (user.getName().startsWith("cage.")
                    && !ClassLoader.getSystemClassLoader().equals(user.getClassLoader())) {
                namesIn(user).stream().filter(seen::add).forEach(name -> load(name, user, unread));
            }
        }
    }

    /** A diagnosis prepares a filtered network, and with that the gateway loads its libraries. */
    void loadGateway(Extensions extensions) {
        if (ClassLoader.getSystemClassLoader().equals(LateClasses.class.getClassLoader())) {
            return;
        }
        extensions.gateway().ifPresent(gateway -> {
            loadFrom(gateway.getClass());
            try {
                gateway.prepare(Network.filtered(), AddressRange.USUAL);
            } catch (SandboxException e) {
                LOG.debug("The gateway cannot serve, as a launch that needs it will be told", e);
            }
        });
    }

    private static void load(String name, Class<?> user, Deque<Class<?>> loaded) {
        try {
            loaded.add(Class.forName(name, false, user.getClassLoader()));
        } catch (ClassNotFoundException | LinkageError e) {
            // An annotation, or a type of OSGi.
        }
    }

    private static List<String> namesIn(Class<?> type) {
        try (InputStream file = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return file == null
                    ? List.of()
                    : NAME.matcher(constantText(file.readAllBytes()))
                            .results()
                            .map(found -> found.group(1).replace('/', '.'))
                            .toList();
        } catch (IOException e) {
            LOG.debug("Cannot read {}", type, e);
            return List.of();
        }
    }

    /** Returns the texts of a class file's constant pool, each on a line. */
    private static String constantText(byte[] classFile) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(classFile));
        in.skipNBytes(HEADER_BYTES);
        List<String> texts = new ArrayList<>();
        for (int slots = in.readUnsignedShort() - 1; slots > 0; slots--) {
            switch (in.readUnsignedByte()) {
                case UTF8 -> texts.add(in.readUTF());
                case CLASS, STRING, METHOD_TYPE -> in.skipNBytes(2);
                case METHOD_HANDLE -> in.skipNBytes(3);
                case LONG, DOUBLE -> {
                    in.skipNBytes(8);
                    slots--;
                }
                default -> in.skipNBytes(4);
            }
        }
        return String.join("\n", texts);
    }
}
