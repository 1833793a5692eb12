package cage.gateway.natives.impl;

import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import cage.core.host.Host;
import cage.core.host.NativeFiles;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.Native;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.channels.Selector;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads Netty's library from where {@link NativeFiles} has it.
 *
 * <p>Netty would unpack it to a temporary folder, and can be told of a ready copy only as the JVM starts. It does accept
 * a library that is loaded already. But the library initializes {@link Native} as it loads, before it has bound the
 * method by which that class would notice it. So it is loaded from within that initializer.
 *
 * <p>Where this fails, Netty goes on in its own way, with the settings that an application may have made for that.
 */
final class EpollLibrary {
    private static final Logger LOG = LoggerFactory.getLogger(EpollLibrary.class);

    /** Netty makes one attempt, so the first one's reason holds for all. */
    private static volatile @Nullable String obstacle;

    private EpollLibrary() {}

    static void load() throws SandboxException {
        String classifier =
                switch (Host.current().architecture()) {
                    case X86_64 -> "x86_64";
                    case AARCH64 -> "aarch_64";
                };
        Throwable failure;
        try (InitializerHook hook = InitializerHook.install(Native.class, () -> tryToLoad(classifier))) {
            failure = Epoll.unavailabilityCause();
        }
        if (failure != null) {
            throw new SandboxUnavailableException(
                    "the module cage.gateway has no native transport: "
                            + Objects.requireNonNullElse(
                                    obstacle,
                                    "Netty gave it up for this JVM (" + firstLine(failure)
                                            + "); if the application uses Netty before cage, set the system property"
                                            + " io.netty.native.workdir to a writable folder that allows programs"),
                    failure);
        }
    }

    private static void tryToLoad(String classifier) {
        String name = "libnetty_transport_native_epoll_" + classifier + ".so";
        try (NativeFiles files = new NativeFiles()) {
            byte[] content = read(name, classifier);
            Path file = files.file(EpollLibrary.class, name, content);
            // As in Netty: a thread that initializes one of these needs the JDK's lock on libraries, which a load
            // holds.
            Selector.open().close();
            MethodHandles.lookup().ensureInitialized(DefaultFileRegion.class);
            try {
                link(file);
            } catch (UnsatisfiedLinkError e) {
                // A file can serve one class loader, and a redeployed application's old one may still have this.
                LOG.debug("Cannot load {}, so a copy is tried", file, e);
                link(files.unpack(name, content));
            }
        } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
            LOG.debug("Netty is left to load {}", name, e);
            obstacle = e instanceof SandboxException
                    ? e.getMessage()
                    : "cannot load " + name + " (" + firstLine(e) + "); it needs glibc, and Netty's classes of its own"
                            + " version and under their own names";
        }
    }

    private static byte[] read(String name, String classifier) throws IOException {
        try (InputStream in = Native.class.getClassLoader().getResourceAsStream("META-INF/native/" + name)) {
            if (in == null) {
                throw new SandboxUnavailableException("no jar has " + name
                        + "; add io.netty:netty-transport-native-epoll with the classifier linux-" + classifier);
            }
            return in.readAllBytes();
        }
    }

    /** A library is unloaded with the class loader that asked for it, so that must be Netty's, which may outlive ours. */
    private static void link(Path file) throws ReflectiveOperationException {
        ClassLoader netty = Native.class.getClassLoader();
        if (Objects.equals(netty, EpollLibrary.class.getClassLoader())) {
            System.load(file.toString());
            return;
        }
        Method load = Class.forName("io.netty.util.internal.NativeLibraryUtil", true, netty)
                .getMethod("loadLibrary", String.class, boolean.class);
        load.setAccessible(true);
        try {
            load.invoke(null, file.toString(), true);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof LinkageError error) {
                throw error;
            }
            throw e;
        }
    }

    private static String firstLine(Throwable failure) {
        return failure.toString().lines().findFirst().orElse("");
    }
}
