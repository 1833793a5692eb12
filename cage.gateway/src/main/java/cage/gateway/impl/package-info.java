/**
 * The gateway. {@code NettyGateway} is the service, and a {@code SandboxUplink} is what the core holds of one sandbox.
 *
 * <p>A {@code Session} serves it, on one event loop. Its connections arrive through an {@code Inlet}, are judged by
 * {@code Rules} and become a {@code Crossing} each. The {@code Journal} tells of them.
 */
@NullMarked
package cage.gateway.impl;

import org.jspecify.annotations.NullMarked;
