/**
 * Sockets on Netty's event loops. A {@link cage.gateway.io.impl.Scope} has all those of one sandbox, on one loop.
 *
 * <p>They are not Netty's channels. One of those reads all that is left once its peer has half-closed, whether or not the
 * other side can take it, and so no bound on a sandbox's memory would hold.
 */
@NullMarked
package cage.gateway.io.impl;

import org.jspecify.annotations.NullMarked;
