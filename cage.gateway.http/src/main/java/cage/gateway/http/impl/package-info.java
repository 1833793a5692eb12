/** Opens a sandbox's TLS to the hosts of its secrets. */
@NullMarked
package cage.gateway.http.impl;

import org.jspecify.annotations.NullMarked;
