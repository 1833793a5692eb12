package cage.itest.harness;

import java.util.function.Supplier;
import org.junit.runner.Description;
import org.junit.runners.model.Statement;

/**
 * Carries what a test threw out of the framework, to {@link ExamRunner}. Left alone, Pax Exam counts a failed
 * assumption as a pass, and reports only the innermost cause of a failure.
 */
final class Envelope extends RuntimeException implements Supplier<Throwable> {
    private final transient Throwable thrown;

    private Envelope(Throwable thrown) {
        this.thrown = thrown;
    }

    /** A {@link org.junit.rules.TestRule}. */
    static Statement around(Statement test, Description description) {
        return new Statement() {
            @Override
            public void evaluate() {
                try {
                    test.evaluate();
                } catch (Throwable thrown) {
                    throw new Envelope(thrown);
                }
            }
        };
    }

    @Override
    public Throwable get() {
        return thrown;
    }
}
