package cage.bench.measure;

import cage.bench.support.Action;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Contenders that take turns in shuffled order, so that drift and the kernel's deferred work fall on all alike. */
final class Race {
    interface Turn {
        void take(Series samples) throws Exception;
    }

    private record Lane(String name, Turn turn, Series samples) {}

    private static final int FEWEST_ROUNDS = 2;

    private final List<Lane> lanes = new ArrayList<>();

    static double millis(Action action) throws Exception {
        long start = System.nanoTime();
        action.run();
        return (System.nanoTime() - start) / 1e6;
    }

    Race add(String name, Turn turn) {
        lanes.add(new Lane(name, turn, new Series()));
        return this;
    }

    Race timing(String name, Action action) {
        return add(name, samples -> samples.add(millis(action)));
    }

    /** Runs rounds for about the given time and keeps nothing. */
    Race warmUp(Duration time) throws Exception {
        rounds(time, 1, false);
        return this;
    }

    /** Runs rounds for about the given time. Returns each contender's samples, in the order in which they were added. */
    Map<String, Series> run(Duration time) throws Exception {
        rounds(time, FEWEST_ROUNDS, true);
        Map<String, Series> result = new LinkedHashMap<>();
        lanes.forEach(lane -> result.put(lane.name(), lane.samples()));
        return result;
    }

    private void rounds(Duration time, int fewest, boolean keep) throws Exception {
        List<Lane> order = new ArrayList<>(lanes);
        Random random = new Random(1);
        long end = System.nanoTime() + time.toNanos();
        for (int round = 0; round < fewest || System.nanoTime() - end < 0; round++) {
            Collections.shuffle(order, random);
            for (Lane lane : order) {
                lane.turn().take(keep ? lane.samples() : new Series());
            }
        }
    }
}
