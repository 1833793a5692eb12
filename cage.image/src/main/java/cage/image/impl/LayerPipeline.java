package cage.image.impl;

import cage.api.PullProgress;
import cage.api.PullProgress.Phase;
import cage.archive.cache.CacheErrors;
import cage.archive.cache.Workers;
import cage.archive.layers.LayerStack;
import cage.image.manifest.impl.BlobDescriptor;
import cage.image.manifest.impl.Digest;
import cage.image.source.impl.ChosenImage;
import cage.image.source.impl.Downloads;
import cage.image.source.impl.ImageSource;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** Fetches an image's layers on a few threads, while the caller's thread unpacks them in their order. It runs once. */
final class LayerPipeline {
    private static final String THREAD = "cage-pull";
    private static final int FETCHERS = 4;
    private static final long REPORT_BYTES = 1 << 18;

    private final ImageSource source;
    private final List<BlobDescriptor> layers;
    private final List<Digest> diffIds;
    private final Consumer<PullProgress> progress;
    private final Map<BlobDescriptor, CompletableFuture<Path>> files = new LinkedHashMap<>();
    private final Queue<BlobDescriptor> unfetched = new ConcurrentLinkedQueue<>();
    private final Set<BlobDescriptor> downloaded = ConcurrentHashMap.newKeySet();

    /** Fails with the first fetch that does, so that the pull does not wait for the layers before that one. */
    private final CompletableFuture<Path> failure = new CompletableFuture<>();

    LayerPipeline(ImageSource source, ChosenImage image, Consumer<PullProgress> progress) {
        this.source = source;
        layers = image.layers();
        diffIds = image.configuration().diffIds();
        this.progress = progress;
    }

    /** Returns the size of the root's files. No thread writes a download or reports progress afterwards. */
    long unpack(LayerStack stack, Downloads downloads) throws IOException {
        for (int i = 0; i < layers.size(); i++) {
            report(i, Phase.WAITING, 0);
        }
        try (Workers fetchers = new Workers(THREAD)) {
            fetch(fetchers, downloads);
            for (int i = 0; i < layers.size(); i++) {
                apply(stack, i, await(layers.get(i)));
            }
        }
        return stack.finish();
    }

    /** Only fetches the layers, and reports those that it has to download. */
    void verify(Downloads downloads) throws IOException {
        try (Workers fetchers = new Workers(THREAD)) {
            fetch(fetchers, downloads);
            for (BlobDescriptor blob : files.keySet()) {
                await(blob);
                if (downloaded.contains(blob)) {
                    report(layers.indexOf(blob), Phase.DONE, blob.size());
                }
            }
        }
    }

    /** Starts to fetch each blob once, the lowest first. */
    private void fetch(Workers fetchers, Downloads downloads) throws IOException {
        layers.forEach(layer -> files.putIfAbsent(layer, new CompletableFuture<>()));
        if (files.keySet().stream().map(BlobDescriptor::digest).distinct().count() < files.size()) {
            throw new IOException("its manifest gives one layer two sizes");
        }
        unfetched.addAll(files.keySet());
        for (int i = 0; i < Math.min(FETCHERS, files.size()); i++) {
            fetchers.newThread(() -> fetchAll(downloads)).start();
        }
    }

    private void apply(LayerStack stack, int layer, Path file) throws IOException {
        MessageDigest diff = diffIds.get(layer).newHash();
        report(layer, Phase.UNPACKING, 0);
        try (InputStream in = new Reporting(Channels.newInputStream(FileChannel.open(file)), layer)) {
            stack.apply(in, diff);
            diffIds.get(layer).check("its content", diff);
        } catch (IOException e) {
            throw new IOException("layer " + (layer + 1) + ": " + CacheErrors.reason(e), e);
        }
        report(layer, Phase.DONE, layers.get(layer).size());
    }

    private void fetchAll(Downloads downloads) {
        try {
            for (BlobDescriptor next; (next = unfetched.poll()) != null; ) {
                BlobDescriptor blob = next;
                int layer = layers.indexOf(blob);
                Path file = source.layer(blob, downloads, done -> {
                    downloaded.add(blob);
                    report(layer, Phase.FETCHING, done);
                });
                Objects.requireNonNull(files.get(blob)).complete(file);
            }
        } catch (IOException | RuntimeException | Error e) {
            failure.completeExceptionally(e);
        }
    }

    private Path await(BlobDescriptor blob) throws IOException {
        try {
            return failure.applyToEither(Objects.requireNonNull(files.get(blob)), file -> file)
                    .get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            if (e.getCause() instanceof RuntimeException cause) {
                throw cause;
            }
            throw new IllegalStateException(e.getCause());
        }
    }

    private synchronized void report(int layer, Phase phase, long done) {
        BlobDescriptor blob = layers.get(layer);
        progress.accept(PullProgress.of(layer, blob.digest().toString(), phase, done, blob.size()));
    }

    private final class Reporting extends FilterInputStream {
        private final int layer;
        private long done;
        private long reported;

        Reporting(InputStream in, int layer) {
            super(in);
            this.layer = layer;
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            int count = in.read(buffer, offset, length);
            done += Math.max(count, 0);
            if (done - reported >= REPORT_BYTES) {
                reported = done;
                report(layer, Phase.UNPACKING, done);
            }
            return count;
        }
    }
}
