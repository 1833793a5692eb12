/**
 * Opens a sandbox's TLS to the hosts of its secrets. What the sandbox sends is hostile, and so is what it can make a
 * server say.
 *
 * <p>{@code Vaults} is the service, and a {@code SandboxVault} holds one sandbox's {@code Credential}s and its {@code
 * Authority}. A connection is a {@code SecretStage}, with a {@code TlsEnd} on each side. Between them, {@code
 * RequestFilter} puts values in, and {@code ResponseFilter} and {@code FrameFilter} take them out with a {@code Scrubber}.
 */
@NullMarked
package cage.gateway.http.impl;

import org.jspecify.annotations.NullMarked;
