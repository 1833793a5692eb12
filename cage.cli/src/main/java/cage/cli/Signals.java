package cage.cli;

/** Signal handlers. The JDK has them only in {@code sun.misc}, which the compiler warns about unless it is reflected. */
final class Signals {
    private Signals() {}

    /** Runs an action on a new thread for each signal of this name. One that was ignored at start stays ignored. */
    static void handle(String name, Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            Object proxy = java.lang.reflect.Proxy.newProxyInstance(
                    Signals.class.getClassLoader(), new Class<?>[] {handler}, (self, method, arguments) -> {
                        action.run();
                        return null;
                    });
            signal.getMethod("handle", signal, handler)
                    .invoke(null, signal.getConstructor(String.class).newInstance(name), proxy);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot handle SIG" + name + ": " + e.getCause(), e);
        }
    }
}
