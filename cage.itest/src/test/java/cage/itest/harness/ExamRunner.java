package cage.itest.harness;

import java.util.List;
import java.util.function.Supplier;
import org.junit.AssumptionViolatedException;
import org.junit.runners.model.Annotatable;
import org.junit.runners.model.FrameworkMethod;
import org.junit.runners.model.InitializationError;
import org.junit.runners.model.Statement;
import org.ops4j.pax.exam.junit.impl.ProbeRunner;

/** Pax Exam's runner, which also heeds {@link NeedsNamespaces} and reports what a test really threw: see {@link Envelope}. */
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
                skipUnlessItApplies(method);
                try {
                    inFramework.evaluate();
                } catch (RuntimeException e) {
                    // The framework has a copy of Envelope of its own, so only the interface is shared.
                    throw e instanceof Supplier<?> envelope ? (Throwable) envelope.get() : e;
                }
            }
        };
    }

    private void skipUnlessItApplies(FrameworkMethod method) {
        for (Annotatable marked : List.of(method, getTestClass())) {
            NeedsNamespaces mark = marked.getAnnotation(NeedsNamespaces.class);
            if (mark != null && Run.isLandlock()) {
                throw new AssumptionViolatedException("needs namespaces: " + mark.value());
            }
        }
    }
}
