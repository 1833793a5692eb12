package cage.gateway.natives.impl;

import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import java.util.List;
import java.util.Objects;

/** A build gives an application's own Netty to cage too, in some jars or in all. This class links to none of them. */
final class NettyVersion {
    private static final String NEEDS = "the module cage.gateway needs Netty 4.2, and ";
    private static final String REMEDY =
            "; give all of Netty's jars one version, 4.2 or later, for example by importing io.netty:netty-bom";

    /** A class of each jar that the gateway uses. A bundle sees only the packages that it imports. */
    private static final List<String> IN_EVERY_VERSION = List.of(
            "io.netty.util.Version",
            "io.netty.buffer.ByteBuf",
            "io.netty.channel.Channel",
            "io.netty.channel.unix.FileDescriptor",
            "io.netty.channel.epoll.Epoll",
            "io.netty.handler.codec.dns.DnsRecord");

    /** A shaded jar has lost the manifests that give the version. */
    private static final List<String> NEW_IN_THIS_VERSION =
            List.of("io.netty.channel.IoHandler", "io.netty.channel.epoll.EpollIoHandler");

    private NettyVersion() {}

    static void check() throws SandboxException {
        for (String name : IN_EVERY_VERSION) {
            Package found = find(name).getPackage();
            String title = Objects.requireNonNullElse(found.getImplementationTitle(), "");
            String version = Objects.requireNonNullElse(found.getImplementationVersion(), "");
            if (title.startsWith("Netty/") && (version.startsWith("4.0.") || version.startsWith("4.1."))) {
                throw new SandboxUnavailableException(NEEDS + "this application has " + title + " " + version + REMEDY);
            }
        }
        for (String name : NEW_IN_THIS_VERSION) {
            find(name);
        }
    }

    private static Class<?> find(String name) throws SandboxException {
        try {
            return Class.forName(name, false, NettyVersion.class.getClassLoader());
        } catch (ClassNotFoundException | LinkageError e) {
            throw new SandboxUnavailableException(
                    NEEDS + "cannot load " + name + ", so a jar of Netty is older or missing" + REMEDY, e);
        }
    }
}
