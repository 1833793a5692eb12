package cage.gateway.route.impl;

import cage.api.proxies.JvmProxies;
import cage.api.proxies.Proxies;
import cage.core.spi.AddressRange;
import cage.gateway.spi.Stage;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A way to a server, to be tried once.
 *
 * @param addresses at least one, in the order in which to try them
 * @param stages what must stand next to the socket, in their order from the sandbox
 * @param detour what to do if it fails before the stages are ready
 * @param ifSilent why to give it up if the sandbox does not speak soon, when the server cannot speak first
 */
public record Route(
        List<InetSocketAddress> addresses,
        List<Stage> stages,
        @Nullable Detour detour,
        @Nullable String ifSilent) {

    /** Finds another way, which blocks. */
    public interface Detour {
        /** Throws if there is none. */
        Route after(IOException failure) throws IOException;
    }

    /** Makes stages, anew for each way that is tried. */
    public interface Stages {
        List<Stage> make() throws IOException;
    }

    /** Looks an allowed name up, which blocks. Only its public addresses count. */
    public static Route toHost(String name, int port, AddressRange range) throws IOException {
        return Itinerary.start(Server.allowed(name, port, range), Proxies.configured());
    }

    /** Looks a host service's target up, which blocks. */
    public static Route toService(InetSocketAddress target) throws IOException {
        return Itinerary.start(Server.service(target), Proxies.configured());
    }

    /** Returns whether code of this JVM chooses the proxies, so that settings alone would lead another JVM past them. */
    public static boolean isChosenByCode() throws IOException {
        ProxySelector selector = ProxySelector.getDefault();
        return Proxies.configured() instanceof JvmProxies
                && (selector == null || !selector.getClass().getName().equals("sun.net.spi.DefaultProxySelector"));
    }

    /** Returns it with more stages on the sandbox's side, which its detours get too. */
    public Route behind(Stages inner) throws IOException {
        List<Stage> all = new ArrayList<>(inner.make());
        all.addAll(stages);
        Detour outer = detour;
        return new Route(
                addresses,
                all,
                outer == null ? null : failure -> outer.after(failure).behind(inner),
                ifSilent);
    }
}
