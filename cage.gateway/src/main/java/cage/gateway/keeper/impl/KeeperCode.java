package cage.gateway.keeper.impl;

import cage.core.host.SystemProperties;
import io.netty.channel.epoll.Epoll;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * The jars that a keeper runs on: the gateway's and its libraries', and none of the application's. Each is found through
 * a class in it, which works with any class loader. One that is no file of its own, as in a Spring Boot jar, is copied
 * until the keeper has opened it.
 */
final class KeeperCode implements Closeable {
    /** A class of each jar. In OSGi, each is visible to one of those before it, or is not needed. */
    private static final List<String> LANDMARKS = List.of(
            "cage.api.Network",
            "cage.core.spi.Hatch",
            "org.slf4j.Logger",
            "io.netty.util.Timer",
            "io.netty.buffer.ByteBuf",
            "io.netty.channel.Channel",
            "io.netty.channel.epoll.Epoll",
            "io.netty.channel.unix.Socket",
            "io.netty.resolver.NameResolver",
            "io.netty.handler.codec.DecoderResult",
            "io.netty.handler.codec.dns.DnsQuestion",
            "org.bouncycastle.asn1.ASN1Encodable");

    private final Set<String> classPath = new LinkedHashSet<>();
    private final Set<String> linkedModules = new LinkedHashSet<>();
    private final Set<String> seen = new LinkedHashSet<>();
    private final Deque<Path> copies = new ArrayDeque<>();

    /** Adds the jars of these classes, and of the libraries that they can see. */
    void addWithLibraries(List<Class<?>> own) throws IOException {
        List<Class<?>> found = new ArrayList<>(own);
        for (String landmark : LANDMARKS) {
            find(landmark, found).ifPresent(found::add);
        }
        for (Class<?> type : found) {
            add(type);
        }
        for (String processor : List.of("x86_64", "aarch_64")) {
            addResource(Epoll.class, "META-INF/native/libnetty_transport_native_epoll_" + processor + ".so");
        }
    }

    /** Returns the options that give a JVM this code. */
    List<String> options() {
        List<String> options = new ArrayList<>();
        if (!linkedModules.isEmpty()) {
            options.add("--add-modules=" + String.join(",", linkedModules));
        }
        // With no entry, the JVM would search its working directory.
        options.addAll(List.of("-cp", classPath.isEmpty() ? "/dev/null" : String.join(File.pathSeparator, classPath)));
        return options;
    }

    /** Removes the copies. */
    @Override
    public void close() throws IOException {
        while (!copies.isEmpty()) {
            Files.deleteIfExists(copies.remove());
        }
    }

    private static Optional<Class<?>> find(String name, List<Class<?>> users) {
        for (Class<?> user : users) {
            try {
                return Optional.of(Class.forName(name, false, user.getClassLoader()));
            } catch (ClassNotFoundException e) {
                // Another may see it.
            }
        }
        return Optional.empty();
    }

    private void add(Class<?> type) throws IOException {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        URL location = source == null ? null : source.getLocation();
        if (location == null) {
            throw new IOException("the class loader of " + type.getName() + " does not tell its jar");
        }
        if (location.getProtocol().equals("jrt")) {
            linkedModules.add(type.getModule().getName());
            return;
        }
        // Felix names a bundle's origin, which may be gone or have changed. The connection leads to what it runs.
        URLConnection connection = location.openConnection();
        URL jar = connection instanceof JarURLConnection within ? wholeJar(within) : connection.getURL();
        if (seen.add(jar.toString())) {
            Optional<Path> file = fileOf(jar);
            classPath.add((file.isPresent() ? file.get() : copy(jar)).toString());
        }
    }

    /** In OSGi it is in a fragment, which has no class that could lead to it. */
    private void addResource(Class<?> user, String name) throws IOException {
        URL resource = user.getClassLoader().getResource(name);
        if (resource == null) {
            return;
        }
        Optional<Path> jar =
                resource.openConnection() instanceof JarURLConnection within && name.equals(within.getEntryName())
                        ? fileOf(within.getJarFileURL())
                        : Optional.empty();
        if (jar.isPresent()) {
            classPath.add(jar.get().toString());
            return;
        }
        Path copy = newCopy();
        try (InputStream in = resource.openStream();
                ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(copy))) {
            out.putNextEntry(new ZipEntry(name));
            in.transferTo(out);
        }
        classPath.add(copy.toString());
    }

    /** A URL with an entry stands for a jar inside another. */
    private static URL wholeJar(JarURLConnection connection) {
        String entry = connection.getEntryName();
        return entry == null || entry.isEmpty() ? connection.getJarFileURL() : connection.getURL();
    }

    private static Optional<Path> fileOf(URL url) {
        if (!url.getProtocol().equals("file")) {
            return Optional.empty();
        }
        Path file;
        try {
            file = Path.of(new URI(url.toString()));
        } catch (URISyntaxException | IllegalArgumentException e) {
            file = Path.of(url.getPath()); // Some loaders escape nothing.
        }
        return Optional.of(file.toAbsolutePath())
                .filter(path -> !path.toString().contains(File.pathSeparator));
    }

    private Path copy(URL jar) throws IOException {
        Path copy = newCopy();
        try (InputStream in = jar.openStream();
                OutputStream out = Files.newOutputStream(copy)) {
            in.transferTo(out);
        }
        return copy;
    }

    private Path newCopy() throws IOException {
        Path usual = SystemProperties.temporaryFolder().toAbsolutePath();
        Path copy = Files.createTempFile(Files.isWritable(usual) ? usual : Path.of("/dev/shm"), "cage-", ".jar");
        copies.add(copy);
        return copy;
    }
}
