package cage.gateway.http.impl;

import cage.api.Text;
import cage.gateway.spi.DeniedException;
import cage.gateway.spi.Stage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.concurrent.Semaphore;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;

/**
 * One connection to a secret's host. The sandbox's greeting waits until the server is verified, so no request exists
 * before then. Each side learns of the other's end as it came: with {@code close_notify} or without.
 *
 * <p>No message of an exception quotes a request or a response.
 */
final class SecretStage extends Stage {
    private static final int LONGEST_GREETING = 32 << 10;
    private static final int HANDSHAKE_RECORD = 22;

    private final TlsEnd sandbox;
    private final TlsEnd server;
    private final RequestFilter requests;
    private final ResponseFilter responses;
    private final Semaphore places;
    private boolean begun;
    private boolean sandboxOver;
    private boolean serverOver;

    SecretStage(SSLEngine inner, SSLEngine outer, List<Credential> credentials, Needles needles, Semaphore places) {
        this.places = places;
        sandbox = new TlsEnd(inner, bytes -> super.fromServer(Unpooled.wrappedBuffer(bytes)));
        server = new TlsEnd(outer, bytes -> super.fromSandbox(Unpooled.wrappedBuffer(bytes)));
        Exchanges exchanges = new Exchanges();
        requests = new RequestFilter(credentials, exchanges, this::toServer);
        responses = new ResponseFilter(needles, exchanges, sandbox::write);
    }

    @Override
    public void fromSandbox(ByteBuf bytes) throws IOException {
        for (int at = bytes.readerIndex(); at < bytes.writerIndex() && !sandboxOver; at += TlsEnd.RECORD) {
            takeFromSandbox(pieceOf(bytes, at));
        }
        shrink();
    }

    @Override
    public void fromServer(ByteBuf bytes) throws IOException {
        for (int at = bytes.readerIndex(); at < bytes.writerIndex() && !serverOver; at += TlsEnd.RECORD) {
            takeFromServer(pieceOf(bytes, at));
        }
        shrink();
    }

    private static ByteBuf pieceOf(ByteBuf bytes, int at) {
        return bytes.slice(at, Math.min(TlsEnd.RECORD, bytes.writerIndex() - at));
    }

    private void shrink() {
        sandbox.shrink();
        server.shrink();
    }

    private void takeFromSandbox(ByteBuf bytes) throws IOException {
        if (!begun) {
            begin(bytes.getByte(bytes.readerIndex()));
        }
        int waiting = sandbox.receive(bytes);
        if (server.isEstablished()) {
            readSandbox();
        } else if (waiting > LONGEST_GREETING) {
            throw new DeniedException("the TLS greeting is too long");
        }
    }

    private void takeFromServer(ByteBuf bytes) throws IOException {
        if (!begun) {
            throw new IOException("the server does not speak TLS, and a secret is sent only over TLS");
        }
        boolean wasVerified = server.isEstablished();
        server.receive(bytes);
        try {
            server.read(responses::read);
            sandbox.flush();
        } catch (SSLException e) {
            throw e.getCause() instanceof CertificateException
                    ? new DeniedException("the server's certificate is not trusted: " + reasonOf(e))
                    : new IOException("TLS with the server failed: " + reasonOf(e), e);
        }
        if (server.hasPeerClosed()) {
            serverEnded();
        } else if (server.isEstablished() && !wasVerified && !sandboxOver) {
            readSandbox();
        }
    }

    @Override
    public void sandboxEnded() throws IOException {
        if (sandboxOver) {
            return;
        }
        sandboxOver = true;
        if (begun && !server.isEstablished()) {
            throw new IOException("the sandbox gave up before the server had finished its TLS handshake");
        }
        if (sandbox.hasPeerClosed()) {
            server.close();
        }
        shrink();
        super.sandboxEnded();
    }

    @Override
    public void serverEnded() throws IOException {
        if (serverOver) {
            return;
        }
        serverOver = true;
        if (begun && !server.isEstablished()) {
            throw new IOException("the server closed the connection during the TLS handshake");
        }
        responses.finish();
        sandbox.flush();
        if (server.hasPeerClosed() && sandbox.isEstablished()) {
            sandbox.close();
        }
        shrink();
        super.serverEnded();
    }

    @Override
    public void close() {
        if (begun) {
            places.release();
        }
    }

    private void begin(byte first) throws IOException {
        if (first != HANDSHAKE_RECORD) {
            throw new DeniedException("the host has a secret, so it takes only HTTPS");
        }
        if (serverOver) {
            throw new IOException("the server closed the connection before the TLS handshake");
        }
        if (!places.tryAcquire()) {
            throw new DeniedException("the sandbox has " + SandboxVault.MOST_CONNECTIONS
                    + " connections to the hosts of its secrets already");
        }
        begun = true;
        server.begin();
    }

    private void readSandbox() throws IOException {
        if (serverOver && !sandbox.isEstablished()) {
            throw new IOException("the server closed the connection before the first request");
        }
        try {
            sandbox.read(requests::read);
            server.flush();
        } catch (SSLException e) {
            throw new IOException("TLS with the sandbox failed: " + reasonOf(e), e);
        }
        if (sandbox.hasPeerClosed()) {
            sandboxEnded();
        }
    }

    /** A server may refuse an upload and close. A reset would then cost the sandbox the response. */
    private void toServer(ByteBuffer bytes) throws IOException {
        if (server.canWrite()) {
            server.write(bytes);
        }
    }

    private static String reasonOf(SSLException failure) {
        Throwable cause = failure;
        while (cause.getCause() != null && cause.getCause().getMessage() != null) {
            cause = cause.getCause();
        }
        return Text.printable(String.valueOf(cause.getMessage()));
    }
}
