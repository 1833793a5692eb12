package cage.image.registry.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.api.ImageReference;
import cage.api.Text;
import cage.image.manifest.impl.Digest;
import cage.image.manifest.impl.JsonValue;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.function.LongConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One repository of a registry, for any number of threads. A call blocks, and tries again after a failure that may pass.
 * An interrupt ends it with an {@link java.io.InterruptedIOException}, and the thread keeps its flag.
 */
public final class RemoteRepository implements AutoCloseable {
    /** A token that another thread fetched may have expired in its turn. */
    private static final int MOST_RENEWALS = 2;

    private static final String MANIFEST_TYPES = "application/vnd.oci.image.index.v1+json, "
            + "application/vnd.oci.image.manifest.v1+json, "
            + "application/vnd.docker.distribution.manifest.list.v2+json, "
            + "application/vnd.docker.distribution.manifest.v2+json";

    /** Its digest leaves out its signatures. */
    private static final String SIGNED_TYPE = "application/vnd.docker.distribution.manifest.v1+prettyjws";

    private static final Pattern TAG = Pattern.compile("\\w[\\w.-]{0,127}");

    private final ImageReference reference;
    private final ClientTimeouts timeouts;
    private final Waits waits = new Waits();
    private final Complaints complaints = new Complaints();
    private final RegistryOrigin endpoint;
    private final Routes routes;
    private final WebClient client;
    private final Authorizer authorizer;

    RemoteRepository(ImageReference reference, ClientHost host, ClientTimeouts timeouts) throws IOException {
        if (!reference.source().equals(ImageReference.Source.REGISTRY)) {
            throw new IllegalArgumentException("not in a registry: " + Text.quoted(reference.toString()));
        }
        this.reference = reference;
        this.timeouts = timeouts;
        endpoint = new RegistryOrigin(reference.registry());
        RegistryTrust trust = new RegistryTrust(host, reference.registry());
        routes = new Routes(host, timeouts, waits, new Reach(endpoint.host()), trust);
        client = new WebClient(routes);
        CredentialHelper helper = new CredentialHelper(host, timeouts.helper(), waits);
        LoginFiles logins = new LoginFiles(host, helper, reference.registry(), reference.repository());
        authorizer = new Authorizer(client, logins, complaints, waits, reference.repository());
    }

    /** Returns the repository of an image. It reads no file and makes no connection yet. */
    public static RemoteRepository open(ImageReference reference) throws IOException {
        return new RemoteRepository(reference, ClientHost.actual(), ClientTimeouts.USUAL);
    }

    /**
     * A manifest or an index.
     *
     * @param mediaType the Content-Type without parameters, or ""
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Document(byte[] bytes, String mediaType) {}

    /** Returns a manifest or index of at most 4 MiB, checked against any digest that was asked for or sent with it. */
    public Document manifest(String tagOrDigest) throws IOException {
        String path = "manifests/" + (TAG.matcher(tagOrDigest).matches() ? tagOrDigest : Digest.parse(tagOrDigest));
        Attempts attempts = new Attempts(timeouts, waits);
        try {
            while (true) {
                try (WebReply reply = get(path, "Accept", MANIFEST_TYPES, s -> s == 200)) {
                    return document(reply, tagOrDigest);
                } catch (TransientFailure e) {
                    attempts.pauseAfter(e);
                }
            }
        } catch (IOException e) {
            throw failure("manifest " + tagOrDigest, e);
        }
    }

    /**
     * Makes a file hold a blob, going on from what it already holds. The file only grows, and never past the size, except
     * that a longer one is emptied first. After a failure it keeps what has arrived. The caller checks the digest.
     *
     * @param progress gets the number of bytes that the file holds, on the calling thread
     */
    public void download(String digest, long size, Path file, LongConsumer progress) throws IOException {
        // A digest comes from a manifest, and goes into a URL.
        String path = "blobs/" + Digest.parse(digest);
        if (size < 0) {
            throw new IllegalArgumentException("size must not be negative: " + size);
        }
        Attempts attempts = new Attempts(timeouts, waits);
        try (FileChannel channel = FileChannel.open(file, CREATE, WRITE, NOFOLLOW_LINKS)) {
            BlobDownload blob = new BlobDownload(channel, size, progress);
            while (blob.held() < size) {
                long before = blob.held();
                try (WebReply reply = get(path, "Range", blob.range(), blob::expects)) {
                    blob.take(reply);
                } catch (TransientFailure e) {
                    if (blob.held() - before >= Math.min(ClientTimeouts.STRIDE, size - before)) {
                        attempts.progressed();
                    } else {
                        attempts.pauseAfter(e);
                    }
                }
            }
        } catch (IOException e) {
            throw failure("blob " + digest, e);
        }
    }

    /** Returns whether a call failed because the registry was busy or out of reach, and not for what it holds. */
    public static boolean mayPass(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof TransientFailure || (cause != null && mayPass(cause));
    }

    /** Ends its connections and threads, and makes the calls in progress and all later ones fail. */
    @Override
    public void close() {
        waits.close();
        routes.close();
    }

    private WebReply get(String path, String header, @Nullable String value, IntPredicate wanted) throws IOException {
        WebRequest request = WebRequest.get(endpoint.origin(routes), "/v2/" + reference.repository() + "/" + path)
                .with(header, value);
        for (int renewals = 0; ; renewals++) {
            WebClient.Arrival arrival = client.follow(request.with(WebRequest.AUTHORIZATION, authorizer.header()));
            if (wanted.test(arrival.reply().status())) {
                return arrival.reply();
            }
            WebReply reply = arrival.reply();
            List<String> challenges = reply.headers("WWW-Authenticate");
            try (reply) {
                if (reply.status() != 401
                        || !arrival.atHome()
                        || renewals == MOST_RENEWALS
                        || !authorizer.renew(reply.request(), challenges)) {
                    throw complaints.about(arrival, authorizer.advice());
                }
                reply.skip();
            }
        }
    }

    private static Document document(WebReply reply, String asked) throws IOException {
        byte[] bytes = reply.readAll(JsonValue.MAX_BYTES, "a manifest");
        String type = reply.header("Content-Type").split(";", 2)[0].strip().toLowerCase(Locale.ROOT);
        String told = type.equals(SIGNED_TYPE) ? "" : reply.header("Docker-Content-Digest");
        for (String digest : List.of(asked, told)) {
            String found =
                    Digest.isValid(digest) ? Digest.parse(digest).like(bytes).toString() : digest;
            if (!found.equals(digest)) {
                throw new IOException(reply.request().origin() + " sends a manifest with the digest " + found
                        + " instead of " + digest + "; it was changed there or on the way");
            }
        }
        return new Document(bytes, type);
    }

    private IOException failure(String what, IOException cause) {
        return Thread.currentThread().isInterrupted()
                ? Waits.interrupted()
                : new IOException(
                        "cannot get " + what + " of " + reference.registry() + "/" + reference.repository() + ": "
                                + (cause instanceof FileSystemException
                                        ? Text.printable(cause.toString())
                                        : cause.getMessage()),
                        cause);
    }
}
