/** Turns the calls that failed in an observed launch into findings, and those into options. */
@NullMarked
package cage.core.examination.impl;

import org.jspecify.annotations.NullMarked;
