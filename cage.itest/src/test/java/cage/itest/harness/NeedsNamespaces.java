package cage.itest.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Skips a test, or all those of a class, in a run under Landlock isolation. */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface NeedsNamespaces {
    /** What the test is about that Landlock isolation lacks or refuses, such as "a tmpfs is a mount". */
    String value();
}
