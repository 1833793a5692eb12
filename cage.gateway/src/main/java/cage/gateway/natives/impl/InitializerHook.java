package cage.gateway.natives.impl;

import io.netty.util.internal.logging.InternalLogger;
import io.netty.util.internal.logging.InternalLoggerFactory;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs an action at the start of the static initializer of one of Netty's classes, where that asks for its logger.
 *
 * <p>Until then, or until it is closed, it stands in for Netty's factory of loggers. Every logger still comes from that
 * factory. It takes no lock, since its callers hold those of the classes that they initialize.
 */
final class InitializerHook extends InternalLoggerFactory implements AutoCloseable {
    private final InternalLoggerFactory usual = getDefaultFactory();
    private final AtomicBoolean waiting = new AtomicBoolean(true);
    private final String className;
    private final Runnable action;

    private InitializerHook(String className, Runnable action) {
        this.className = className;
        this.action = action;
    }

    static InitializerHook install(Class<?> type, Runnable action) {
        InitializerHook hook = new InitializerHook(type.getName(), action);
        setDefaultFactory(hook);
        return hook;
    }

    @Override
    protected InternalLogger newInstance(String name) {
        // The usual factory's method is protected, so it can be reached only as the default.
        stepAside();
        if (name.equals(className) && waiting.getAndSet(false)) {
            action.run();
        }
        try {
            return getInstance(name);
        } finally {
            stepBackIn();
        }
    }

    @Override
    public void close() {
        waiting.set(false);
        stepAside();
    }

    private void stepAside() {
        if (equals(getDefaultFactory())) {
            setDefaultFactory(usual);
        }
    }

    private void stepBackIn() {
        if (waiting.get() && usual.equals(getDefaultFactory())) {
            setDefaultFactory(this);
            // Another thread may have closed it meanwhile.
            if (!waiting.get()) {
                stepAside();
            }
        }
    }
}
