/** The keeper: a small JVM that is the gateway of one sandbox, and lasts as long as that. */
@NullMarked
package cage.gateway.keeper.impl;

import org.jspecify.annotations.NullMarked;
