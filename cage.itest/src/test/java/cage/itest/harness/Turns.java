package cage.itest.harness;

import static java.nio.file.StandardOpenOption.WRITE;

import cage.itest.harness.TakesTurns.Commons;
import java.nio.channels.FileChannel;
import java.util.EnumSet;
import java.util.List;
import org.junit.runner.Description;
import org.junit.runners.model.Statement;

/** Carries out {@link TakesTurns}, with a lock on one byte of the stage's file {@code turns} for each of the commons. */
final class Turns {
    private Turns() {}

    /** A {@link org.junit.rules.TestRule}. */
    static Statement around(Statement test, Description description) {
        TakesTurns turns = description.getAnnotation(TakesTurns.class);
        if (turns == null) {
            return test;
        }
        return new Statement() {
            @Override
            public void evaluate() throws Throwable {
                try (FileChannel file = FileChannel.open(Run.staged("turns"), WRITE)) {
                    // The set has one order, so no two runs wait for each other.
                    for (Commons commons : EnumSet.copyOf(List.of(turns.value()))) {
                        file.lock(commons.ordinal(), 1, false);
                    }
                    test.evaluate();
                }
            }
        };
    }
}
