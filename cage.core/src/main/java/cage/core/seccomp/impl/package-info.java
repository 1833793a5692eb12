/**
 * Compiles seccomp filters. {@link cage.core.seccomp.impl.Rules} says what is denied and why, and the rest turns that
 * into classic BPF.
 *
 * <p>The first launch of a JVM waits for this code, so it uses no lambdas, streams or generated record methods: linking
 * the first of those takes longer than the whole compilation.
 */
@NullMarked
package cage.core.seccomp.impl;

import org.jspecify.annotations.NullMarked;
