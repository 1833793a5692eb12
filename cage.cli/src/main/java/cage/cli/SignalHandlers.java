package cage.cli;

import java.io.IOException;

/** Signal handlers. The JDK has them only in {@code sun.misc}, which the compiler warns about unless it is reflected. */
final class SignalHandlers {
    private interface HandlerMaker {
        Object make(Class<?> handler) throws ReflectiveOperationException;
    }

    private SignalHandlers() {}

    /**
     * Runs an action on a new thread for each signal of this name, and returns what brings the former handler back. One
     * that was ignored at start stays ignored.
     */
    static Runnable handle(String name, Runnable action) {
        Object former = install(
                name,
                handler -> java.lang.reflect.Proxy.newProxyInstance(
                        SignalHandlers.class.getClassLoader(), new Class<?>[] {handler}, (self, method, arguments) -> {
                            action.run();
                            return null;
                        }));
        return () -> install(name, handler -> former);
    }

    /** Ends this process by the signal. Returns if that has no effect, as on the PID 1 of a container. */
    static void dieOf(String name) throws IOException, InterruptedException {
        install(name, handler -> handler.getField("SIG_DFL").get(null));
        // The JDK raises only those signals that it handles.
        new ProcessBuilder("/bin/sh", "-c", "kill -s " + name + " $PPID")
                .start()
                .waitFor();
    }

    private static Object install(String name, HandlerMaker maker) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            return signal.getMethod("handle", signal, handler)
                    .invoke(null, signal.getConstructor(String.class).newInstance(name), maker.make(handler));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot handle SIG" + name + ": " + e.getCause(), e);
        }
    }
}
