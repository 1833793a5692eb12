package cage.core.seccomp.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.core.host.Architecture;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FilterSpecTest {
    /** One that was left out would give a policy the filter that was compiled for another. */
    @Test
    void theKeyHasEveryComponent() throws Exception {
        FilterSpec spec = Specs.usual(Architecture.X86_64);
        List<Object> components = new ArrayList<>();
        for (RecordComponent component : FilterSpec.class.getRecordComponents()) {
            components.add(component.getAccessor().invoke(spec));
        }

        assertThat(spec.key()).isEqualTo(components);
    }
}
