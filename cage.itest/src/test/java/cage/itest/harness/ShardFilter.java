package cage.itest.harness;

import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.junit.Test;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;

/**
 * Keeps the tests of the shard that {@code run --shard} names. The tests of a class tend to cost alike, so they are
 * dealt to the shards in turn.
 */
public final class ShardFilter implements PostDiscoveryFilter {
    private final int index;
    private final int count;

    public ShardFilter() {
        String[] shard = System.getProperty("cage.itest.shard", "1/1").split("/", 2);
        index = Integer.parseInt(shard[0]) - 1;
        count = Integer.parseInt(shard[1]);
    }

    @Override
    public FilterResult apply(TestDescriptor descriptor) {
        // Anything else, such as a class that cannot be loaded, shows in every shard.
        if (count == 1 || !(descriptor.getSource().orElse(null) instanceof MethodSource test)) {
            return FilterResult.includedIf(true);
        }
        long earlier = Stream.of(test.getJavaClass().getMethods())
                .filter(method -> method.isAnnotationPresent(Test.class))
                .map(Method::getName)
                .filter(name -> name.compareTo(test.getMethodName()) < 0)
                .count();
        return FilterResult.includedIf(Math.floorMod(test.getClassName().hashCode() + earlier, count) == index);
    }
}
