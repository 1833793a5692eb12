/** The operator's ceilings: where they are found, and what they let a policy ask for. */
@NullMarked
package cage.core.ceiling.impl;

import org.jspecify.annotations.NullMarked;
