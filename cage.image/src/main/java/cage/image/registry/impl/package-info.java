/**
 * The client of a registry.
 *
 * <pre>
 * RemoteRepository   manifests and blobs; tries again, as {@code Attempts} allows
 *   RegistryOrigin   the registry's scheme and host
 *   Authorizer       answers a 401, with a login from LoginFiles or a CredentialHelper
 *   WebClient        follows redirects
 *     Routes         name, Reach and proxy; a WebRequest out, a WebReply in
 *       JdkClient    the JDK's HttpClient, one for each proxy, with the TLS of RegistryTrust
 * </pre>
 *
 * <p>A client's one thread decrypts each body and writes it to its file. The calling thread watches the pace, and
 * {@code Waits} ends its wait.
 *
 * <p>A message names an {@code Origin} and never a URL, whose path or query may be signed.
 */
@NullMarked
package cage.image.registry.impl;

import org.jspecify.annotations.NullMarked;
