package cage.bench.soak;

import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What this JVM and its helper hold. Memory is in KiB. */
record JvmResources(long descriptors, long threads, long mounts, long heap, long resident) {
    private static final long HEAP_SLACK = 1024;
    /** The compilers and the C library's arenas go on growing for a while. */
    private static final long RESIDENT_SLACK = 64 * 1024;

    static JvmResources take() throws IOException {
        System.gc();
        long heap = (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) / 1024;
        List<ProcessHandle> processes = new ArrayList<>(List.of(ProcessHandle.current()));
        Relatives.helper().ifPresent(processes::add);
        long descriptors = 0;
        long resident = 0;
        for (ProcessHandle process : processes) {
            try (Stream<Path> open = Files.list(Path.of("/proc/" + process.pid(), "fd"))) {
                descriptors += open.count();
            }
            resident += Processes.figure(process.pid(), "status", "VmRSS");
        }
        long mounts = Files.readAllLines(Path.of("/proc/self/mountinfo")).size();
        return new JvmResources(descriptors, Thread.getAllStackTraces().size(), mounts, heap, resident);
    }

    /** Gives what is released in the background the time to go. Returns the last look. */
    static JvmResources settled(JvmResources base, Duration time) throws IOException, InterruptedException {
        long end = System.nanoTime() + time.toNanos();
        JvmResources now = take();
        while (now.exceeds(base) && System.nanoTime() - end < 0) {
            Thread.sleep(100);
            now = take();
        }
        return now;
    }

    boolean exceeds(JvmResources base) {
        return descriptors > base.descriptors
                || threads > base.threads
                || mounts > base.mounts
                || heap > base.heap + HEAP_SLACK
                || resident > base.resident + RESIDENT_SLACK;
    }
}
