/**
 * The gateway. {@code NettyGateway} is the service, and a {@code SandboxUplink} is what the core holds of one sandbox.
 *
 * <p>A {@code Switchboard} serves it, on one event loop. Its connections arrive through an {@code Inlet}, are judged by
 * {@code HostFilter} and become a {@code Crossing} each. The {@code Reporter} tells of them.
 *
 * <p>A {@code Shift} is a switchboard's lifetime in one JVM: the caller's, or that of {@code KeeperMain}, to which the
 * switchboard's {@code Entrances} can pass.
 */
@NullMarked
package cage.gateway.impl;

import org.jspecify.annotations.NullMarked;
