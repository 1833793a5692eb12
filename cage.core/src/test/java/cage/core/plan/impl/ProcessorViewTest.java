package cage.core.plan.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.Test;

class ProcessorViewTest {
    @Test
    void cpuinfoKeepsTheirParagraphsAndThoseOnTheMachine() {
        String first = "processor\t: 1\nmodel name\t: A\npower management:\n\n";
        String eleventh = "processor\t: 11\nBogoMIPS\t: 50.00\n\n";
        String machine = "Hardware\t: Board\nRevision\t: 1\n";

        assertThat(ProcessorView.only(Set.of(1), ProcessorView.paragraphs(first + eleventh + machine)))
                .isEqualTo(first + machine);
        assertThat(ProcessorView.only(Set.of(11), ProcessorView.paragraphs(first + eleventh)))
                .isEqualTo(eleventh);
    }
}
