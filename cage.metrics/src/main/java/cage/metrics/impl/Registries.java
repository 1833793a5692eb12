package cage.metrics.impl;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.noop.NoopMeter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The registries that are bound. They are static because a {@code ServiceLoader} makes the listener and the application
 * makes the binders.
 *
 * <p>A composite keeps no figures but passes all on to its <em>leaves</em>, which may be bound too, or be in another
 * composite. So an event is recorded in the leaves.
 */
public final class Registries {
    private static final class Binding {
        final Set<Object> owners = new HashSet<>();
        List<Meter> meters;

        Binding(MeterRegistry registry) {
            meters = Meters.registerAll(registry);
        }
    }

    private static final Map<MeterRegistry, Binding> BOUND = new LinkedHashMap<>();

    private Registries() {}

    /** Keeps the meters in a registry until all its owners have let go. */
    public static synchronized void bind(Object owner, MeterRegistry registry) {
        forgetClosed();
        BOUND.computeIfAbsent(registry, Binding::new).owners.add(owner);
    }

    /** Lets go of all that an owner has bound. */
    public static synchronized void unbindAll(Object owner) {
        List.copyOf(BOUND.keySet()).forEach(registry -> unbind(owner, registry));
    }

    private static void unbind(Object owner, MeterRegistry registry) {
        Binding binding = BOUND.get(registry);
        if (binding == null || !binding.owners.remove(owner) || !binding.owners.isEmpty()) {
            return;
        }
        BOUND.remove(registry);
        binding.meters.forEach(registry::remove);
        // That also took the meters from leaves that others still need.
        Map<MeterRegistry, Binding> robbed = new LinkedHashMap<>(BOUND);
        robbed.keySet().removeIf(other -> Collections.disjoint(leaves(other), leaves(registry)));
        robbed.forEach((other, its) -> its.meters.forEach(other::remove));
        robbed.forEach((other, its) -> its.meters = Meters.registerAll(other));
    }

    /** Does something to a series, once in each leaf. */
    static synchronized <M extends Meter> void record(TimeSeries<M> series, Consumer<M> action) {
        forgetClosed();
        Set<MeterRegistry> reached = new HashSet<>();
        for (MeterRegistry registry : BOUND.keySet()) {
            M meter = series.in(registry);
            if (meter instanceof NoopMeter) {
                continue;
            }
            for (MeterRegistry leaf : leaves(registry)) {
                if (reached.add(leaf)) {
                    // A leaf knows a composite's meter by what the composite's filters have made of its name and tags.
                    action.accept(
                            leaf.equals(registry)
                                    ? meter
                                    : series.as(meter.getId()).in(leaf));
                }
            }
        }
    }

    private static void forgetClosed() {
        BOUND.keySet().removeIf(MeterRegistry::isClosed);
    }

    private static List<MeterRegistry> leaves(MeterRegistry registry) {
        if (!(registry instanceof CompositeMeterRegistry composite)) {
            return List.of(registry);
        }
        List<MeterRegistry> leaves = new ArrayList<>();
        composite.getRegistries().forEach(child -> leaves.addAll(leaves(child)));
        return leaves;
    }
}
