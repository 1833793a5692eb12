package cage.itest.harness;

import java.util.function.Supplier;
import org.junit.runners.model.FrameworkMethod;
import org.junit.runners.model.InitializationError;
import org.junit.runners.model.Statement;
import org.ops4j.pax.exam.junit.impl.ProbeRunner;

/** Pax Exam's runner, reporting what a test really threw: see {@link Envelope}. */
public final class ExamRunner extends ProbeRunner {
    public ExamRunner(Class<?> testClass) throws InitializationError {
        super(testClass);
    }

    @Override
    protected synchronized Statement methodInvoker(FrameworkMethod method, Object test) {
        Statement inFramework = super.methodInvoker(method, test);
        return new Statement() {
            @Override
            public void evaluate() throws Throwable {
                try {
                    inFramework.evaluate();
                } catch (RuntimeException e) {
                    // The framework has a copy of Envelope of its own, so only the interface is shared.
                    throw e instanceof Supplier<?> envelope ? (Throwable) envelope.get() : e;
                }
            }
        };
    }
}
