/** Secrets, added to a sandbox's HTTPS requests. */
module cage.gateway.http {
    requires cage.gateway;
    requires static org.jspecify;
}
