package cage.core.cow.impl;

import cage.core.cow.store.impl.Failures;
import java.io.IOException;

/** Asked before each step of an apply whether to take it. An apply can be finished from between any two. */
interface Steps {
    Steps UNTIL_INTERRUPTED = Failures::checkInterrupt;

    /** Returns to go on, and throws to stop. */
    void next() throws IOException;
}
