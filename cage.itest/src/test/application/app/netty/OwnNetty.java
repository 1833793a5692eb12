package app.netty;

import app.Filtered;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.util.internal.logging.InternalLogger;
import io.netty.util.internal.logging.InternalLoggerFactory;
import io.netty.util.internal.logging.JdkLoggerFactory;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** An application that opens a socket through Netty, before or after cage uses that, and has its own loggers for it. */
public final class OwnNetty {
    private static final Set<String> LOGGERS = ConcurrentHashMap.newKeySet();

    private OwnNetty() {}

    public static void main(String[] steps) throws Exception {
        InternalLoggerFactory own = new InternalLoggerFactory() {
            @Override
            protected InternalLogger newInstance(String name) {
                LOGGERS.add(name);
                return ((JdkLoggerFactory) JdkLoggerFactory.INSTANCE).newInstance(name);
            }
        };
        InternalLoggerFactory.setDefaultFactory(own);
        Set<String> before = System.getProperties().stringPropertyNames();
        for (String step : steps) {
            if (step.equals("own")) {
                Epoll.ensureAvailability();
                System.out.println("own: " + new EpollServerSocketChannel().isOpen());
            } else {
                Filtered.main(step);
            }
        }
        Set<String> added = new TreeSet<>(System.getProperties().stringPropertyNames());
        added.removeAll(before);
        // The JDK sets these as it goes.
        added.removeIf(name -> name.equals("user.timezone") || name.startsWith("sun."));
        System.out.println("new properties: " + added);
        System.out.println("own loggers: "
                + (InternalLoggerFactory.getDefaultFactory() == own
                        && LOGGERS.contains("io.netty.channel.epoll.Native")));
    }
}
