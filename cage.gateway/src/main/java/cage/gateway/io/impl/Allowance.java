package cage.gateway.io.impl;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The descriptors that a gateway may take from its JVM. No sandbox gets more of them than it leaves for the others. */
final class Allowance {
    private static final Pattern LIMIT = Pattern.compile("Max open files +([0-9]+)");
    private static final long USUAL_LIMIT = 4096;

    private final AtomicLong free;

    Allowance(long size) {
        free = new AtomicLong(size);
    }

    /** Leaves a quarter of the JVM's limit to the rest of it. */
    static Allowance ofDescriptors() {
        long limit = USUAL_LIMIT;
        try (InputStream in = new FileInputStream("/proc/self/limits")) {
            Matcher line = LIMIT.matcher(new String(in.readAllBytes(), StandardCharsets.US_ASCII));
            limit = line.find() ? Long.parseLong(line.group(1)) : limit;
        } catch (IOException e) {
            // Then no sandbox can start either, and its launch says why.
        }
        return new Allowance(limit - limit / 4);
    }

    boolean hasMoreFor(int held) {
        return held < free.get();
    }

    void take() {
        free.decrementAndGet();
    }

    void giveBack() {
        free.incrementAndGet();
    }
}
