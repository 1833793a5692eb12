/** Makes Netty ready for use: checks its version, and loads its native library as cage loads its own. */
@NullMarked
package cage.gateway.natives.impl;

import org.jspecify.annotations.NullMarked;
