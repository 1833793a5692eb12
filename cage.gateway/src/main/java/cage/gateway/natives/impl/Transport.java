package cage.gateway.natives.impl;

import cage.api.SandboxException;

/** Netty's native transport, without which the gateway cannot take sockets from a sandbox. */
public final class Transport {
    private static boolean loaded;

    private Transport() {}

    /**
     * Makes it ready. Call this before any class that mentions Netty is linked.
     *
     * @throws SandboxException with the cause and the remedy, if Netty is missing or too old, or its library cannot be
     *     loaded
     */
    public static synchronized void load() throws SandboxException {
        if (!loaded) {
            NettyVersion.check();
            BundledNetty.prepareForItsEnd();
            EpollLibrary.load();
            loaded = true;
        }
    }
}
