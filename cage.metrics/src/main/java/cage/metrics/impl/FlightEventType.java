package cage.metrics.impl;

import cage.api.SandboxEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import jdk.jfr.AnnotationElement;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.ValueDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * One type of the flight recorder's events, whose fields come from a sandbox's event and a detail. It is no subclass of
 * {@link Event}, since the JDK would rewrite that to call its internal packages, which a bundle cannot load.
 */
final class FlightEventType<T> {
    record Field<T>(ValueDescriptor descriptor, BiFunction<SandboxEvent, T, @Nullable Object> value) {
        static <T> Field<T> of(
                Class<?> type,
                String name,
                String label,
                BiFunction<SandboxEvent, T, @Nullable Object> value,
                AnnotationElement... units) {
            List<AnnotationElement> annotations = new ArrayList<>(List.of(units));
            annotations.add(new AnnotationElement(Label.class, label));
            return new Field<>(new ValueDescriptor(type, name, annotations), value);
        }
    }

    private final List<Field<? super T>> fields = new ArrayList<>();
    private final EventFactory factory;

    @SafeVarargs
    FlightEventType(String name, String label, List<? extends Field<? super T>>... groups) {
        for (List<? extends Field<? super T>> group : groups) {
            fields.addAll(group);
        }
        factory = EventFactory.create(
                List.of(
                        new AnnotationElement(Name.class, name),
                        new AnnotationElement(Label.class, label),
                        new AnnotationElement(Category.class, new String[] {"cage"}),
                        // The stack would be that of the listeners' thread.
                        new AnnotationElement(StackTrace.class, false)),
                fields.stream().map(Field::descriptor).toList());
    }

    void commit(SandboxEvent event, T detail) {
        Event flight = factory.newEvent();
        if (flight.isEnabled()) {
            for (int i = 0; i < fields.size(); i++) {
                flight.set(i, fields.get(i).value().apply(event, detail));
            }
            flight.commit();
        }
    }

    void unregister() {
        factory.unregister();
    }
}
