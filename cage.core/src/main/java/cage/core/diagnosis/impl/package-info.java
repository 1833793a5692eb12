/** Says why a launch failed and what a host allows. */
@NullMarked
package cage.core.diagnosis.impl;

import org.jspecify.annotations.NullMarked;
