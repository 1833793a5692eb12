/** Finds the way from this JVM to a server. */
@NullMarked
package cage.gateway.route.impl;

import org.jspecify.annotations.NullMarked;
