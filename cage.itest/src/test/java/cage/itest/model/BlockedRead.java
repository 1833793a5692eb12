package cage.itest.model;

import java.io.InputStream;
import java.util.Arrays;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** A read of one byte on a thread of its own. */
public final class BlockedRead {
    private BlockedRead() {}

    /** Returns once the thread is in the system call. */
    public static Future<Integer> of(InputStream stream) throws InterruptedException {
        FutureTask<Integer> read = new FutureTask<>(stream::read);
        Thread thread = new Thread(read);
        thread.setDaemon(true);
        thread.start();
        while (!read.isDone() && Arrays.stream(thread.getStackTrace()).noneMatch(BlockedRead::isSystemCall)) {
            Thread.sleep(1);
        }
        return read;
    }

    private static boolean isSystemCall(StackTraceElement frame) {
        return frame.isNativeMethod() && frame.getMethodName().matches("read.*|invoke[A-Z].*");
    }
}
