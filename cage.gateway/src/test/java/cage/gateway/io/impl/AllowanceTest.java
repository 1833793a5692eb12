package cage.gateway.io.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AllowanceTest {
    @Test
    void eachSandboxLeavesAsManyAsItTakes() {
        Allowance allowance = new Allowance(1000);

        assertThat(IntStream.range(0, 3).map(sandbox -> takeAll(allowance))).containsExactly(500, 250, 125);
        allowance.giveBack();
        assertThat(takeAll(allowance)).isEqualTo(63);
    }

    private static int takeAll(Allowance allowance) {
        int held = 0;
        for (; allowance.hasMoreFor(held); held++) {
            allowance.take();
        }
        return held;
    }
}
