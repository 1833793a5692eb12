/**
 * The client of a registry.
 *
 * <pre>
 * RemoteRepository   manifests and blobs; tries again, as {@code Attempts} allows
 *   RegistryOrigin   the registry's scheme and host
 *   Authorizer       answers a 401, with a login from LoginFiles or a CredentialHelper
 *   WebClient        follows redirects, and keeps idle connections
 *     Connector      name, Reach, proxy and TLS
 *     HttpLink       one connection: a WebRequest out, a WebReply in
 * </pre>
 *
 * <p>It speaks HTTP/1.1 on blocking sockets, since neither of the JDK's clients will do. {@code HttpClient} takes half a
 * second to start and five times the CPU for a layer, and on JDK 17 cannot be closed. {@code HttpURLConnection} cannot be
 * interrupted in a body, and logs its headers.
 *
 * <p>A message names an {@code Origin} and never a URL, whose path or query may be signed.
 */
@NullMarked
package cage.image.registry.impl;

import org.jspecify.annotations.NullMarked;
