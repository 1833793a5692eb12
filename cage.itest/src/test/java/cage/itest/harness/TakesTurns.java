package cage.itest.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a test that uses much of something that runs have in common, or that is upset when another does. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface TakesTurns {
    /** Of all runs on one stage, only one at a time is in a test that names the same. */
    Commons[] value();

    /** What the kernel counts across sandboxes. */
    enum Commons {
        /** Tens of mebibytes in tmpfs, memfds or shared mappings. The meter goes by the growth of the host's total. */
        SHARED_MEMORY,

        /** Hundreds of pipes or of descriptors in flight. Past a user's quota, pipes are small and sending fails. */
        DESCRIPTORS
    }
}
