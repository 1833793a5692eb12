/** A sandbox's name server, as far as bytes go. It asks no other. */
@NullMarked
package cage.gateway.dns.impl;

import org.jspecify.annotations.NullMarked;
