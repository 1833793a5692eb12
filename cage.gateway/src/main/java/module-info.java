/** The filtered network: names, relays and published ports. */
@SuppressWarnings("module") // the friend is compiled later
module cage.gateway {
    requires transitive cage.api;
    requires transitive io.netty.buffer;
    requires cage.core;
    requires io.netty.codec;
    requires io.netty.codec.dns;
    requires io.netty.common;
    requires io.netty.transport;
    requires io.netty.transport.classes.epoll;
    requires io.netty.transport.epoll.linux.aarch_64;
    requires io.netty.transport.epoll.linux.x86_64;
    requires io.netty.transport.unix.common;
    requires org.slf4j;
    requires static org.jspecify;
    requires static org.osgi.service.component.annotations;
    requires static osgi.annotation;

    exports cage.gateway.spi to
            cage.gateway.http;

    uses cage.gateway.spi.VaultFactory;

    provides cage.core.spi.Gateway with
            cage.gateway.impl.NettyGateway;
}
