package cage.gateway.route.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.gateway.spi.Stage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A route's stages between two ends that record, once the proxy has accepted. A character stands for one byte. */
final class Piped {
    final StringBuilder atProxy = new StringBuilder();
    final StringBuilder atSandbox = new StringBuilder();
    boolean ready;

    private final int piece;
    private final Stage sandbox = new Stage() {
        @Override
        public void serverReady() {
            ready = true;
        }

        @Override
        public void fromServer(ByteBuf bytes) {
            atSandbox.append(bytes.readCharSequence(bytes.readableBytes(), ISO_8859_1));
        }
    };
    private final Stage proxy = new Stage() {
        @Override
        public void fromSandbox(ByteBuf bytes) {
            atProxy.append(bytes.readCharSequence(bytes.readableBytes(), ISO_8859_1));
        }
    };

    Piped(List<Stage> between, int piece) throws IOException {
        this.piece = piece;
        List<Stage> stages = new ArrayList<>(between);
        stages.add(0, sandbox);
        stages.add(proxy);
        Stage.chain(stages);
        proxy.serverReady();
    }

    Piped send(String text) throws IOException {
        for (ByteBuf bytes : pieces(text)) {
            sandbox.fromSandbox(bytes);
        }
        return this;
    }

    Piped answer(String text) throws IOException {
        for (ByteBuf bytes : pieces(text)) {
            proxy.fromServer(bytes);
        }
        return this;
    }

    void proxyEnds() throws IOException {
        proxy.serverEnded();
    }

    private List<ByteBuf> pieces(String text) {
        ByteBuf all = Unpooled.wrappedBuffer(text.getBytes(ISO_8859_1));
        List<ByteBuf> pieces = new ArrayList<>();
        while (all.isReadable()) {
            pieces.add(all.readSlice(Math.min(piece, all.readableBytes())));
        }
        return pieces;
    }
}
