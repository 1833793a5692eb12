/**
 * Holds a connection to the name that it was made for: {@link cage.gateway.inspect.impl.Inspector}.
 *
 * <p>The parsers are not Netty's, which serve an endpoint. Those mend what is ambiguous, where a relay that passes the
 * bytes on must refuse it, and keep a whole head, where these keep one field.
 */
@NullMarked
package cage.gateway.inspect.impl;

import org.jspecify.annotations.NullMarked;
