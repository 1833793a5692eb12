package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.api.OutputFiles;
import cage.api.RootCache;
import cage.archive.cache.FileStamp;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class CacheTest extends CacheFixture {
    private static final Tar SMALL = new Tar().file("etc/motd", "hello");
    private static final Tar LARGE = new Tar().file("a", "x".repeat(1 << 20)).file("b", "end");

    /** To this one, no file is too young to be known by its stamp. */
    private final RootCache later =
            new ArchiveRoots(properties::get, Clock.offset(Clock.systemUTC(), Duration.ofHours(1)));

    @Test
    void aCopyUnderAnotherNameIsNotUnpackedAgain() throws IOException {
        Path root = unpack(SMALL);
        List<Long> progress = new ArrayList<>();

        assertThat(cache.unpack(save(SMALL.bytes()), progress::add)).isEqualTo(root);
        assertThat(progress).isEmpty();
        assertThat(unpack(LARGE)).isNotEqualTo(root);
    }

    @Test
    void progressRisesToTheSizeOfTheFile() throws IOException {
        Path archive = save(LARGE.bytes());
        List<Long> progress = new ArrayList<>();

        cache.unpack(archive, progress::add);

        assertThat(progress).isSorted().endsWith(Files.size(archive));
        assertThat(Set.copyOf(progress)).hasSizeGreaterThan(10);
    }

    @Test
    void aFileThatWasSeenIsNotReadAgainUnlessItWasYoung() throws IOException {
        Path archive = save(SMALL.bytes());
        Instant written = Files.getLastModifiedTime(archive).toInstant();
        Path root = new ArchiveRoots(properties::get, Clock.fixed(written, ZoneOffset.UTC)).unpack(archive, read -> {});

        // Under this limit any reading of the file fails.
        properties.put(ArchiveLimits.SIZE_PROPERTY, "1");
        assertRefused(archive, "more than 1;");

        properties.remove(ArchiveLimits.SIZE_PROPERTY);
        later.unpack(archive, read -> {});
        properties.put(ArchiveLimits.SIZE_PROPERTY, "1");
        assertThat(unpack(archive)).isEqualTo(root);
    }

    @Test
    void aRewriteThatKeepsSizeAndTimeIsNoticed() throws IOException {
        Path archive = save(SMALL.bytes());
        FileTime modified = Files.getLastModifiedTime(archive);
        Object changed = Files.getAttribute(archive, "unix:ctime");
        later.unpack(archive, read -> {});

        do {
            Files.write(archive, new Tar().file("etc/motd", "howdy").bytes());
            Files.setLastModifiedTime(archive, modified);
        } while (Files.getAttribute(archive, "unix:ctime").equals(changed));

        assertThat(unpack(archive).resolve("etc/motd")).hasContent("howdy");
    }

    @Test
    void aFileThatChangesWhileItIsReadIsNotCached() throws IOException {
        Path archive = save(LARGE.bytes());

        assertThatIOException()
                .isThrownBy(() -> cache.unpack(archive, read -> {
                    try (RandomAccessFile file = new RandomAccessFile(archive.toFile(), "rw")) {
                        file.seek(900_000);
                        file.write('y');
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }))
                .withMessageContaining("changed while it was read");
        assertThat(cache.list()).isEmpty();
    }

    @Test
    void listsWhatItHoldsAndClearsNothingElse() throws Exception {
        assertThat(cache.list()).isEmpty();
        assertThat(cache.clear()).isEmpty();
        assertThat(roots).doesNotExist();
        Path archive = save(SMALL.bytes());
        Path root = later.unpack(archive, read -> {});
        Path notes = Files.writeString(roots.resolve("notes"), "mine");

        assertThat(cache.list()).singleElement().satisfies(entry -> {
            assertThat(shell("sha256sum $1", archive)).startsWith(entry.digest() + " ");
            assertThat(entry.source()).isEqualTo(archive.toString());
            assertThat(entry.folder()).isEqualTo(root);
            assertThat(entry.size()).isEqualTo(5);
        });
        assertThat(cache.clear()).extracting(RootCache.Entry::folder).containsExactly(root);
        assertThat(roots.toFile().list()).containsExactlyInAnyOrder("lock", "notes");
        assertThat(notes).hasContent("mine");
        assertThat(unpack(archive).resolve("etc/motd")).hasContent("hello");
    }

    @Test
    void aRootOfTheFirstVersionIsListedAndClearedButNotServed() throws Exception {
        Path archive = save(SMALL.bytes());
        Path old = plant(archive, "", "info whole");

        assertThat(unpack(archive).resolve("etc/motd")).hasContent("hello");
        assertThat(cache.clear()).extracting(RootCache.Entry::folder).hasSize(2).contains(old);
        assertThat(roots.toFile().list()).containsExactly("lock");
    }

    @Test
    void aRootOfTheSecondVersionIsServed() throws Exception {
        Path archive = save(SMALL.bytes());
        Path root = plant(archive, "-v2", "info whole root.use");

        assertThat(unpack(archive)).isEqualTo(root);
        assertThat(root.resolve("etc/motd")).hasContent("planted");
        assertThat(cache.list())
                .extracting(RootCache.Entry::source, RootCache.Entry::size)
                .containsExactly(tuple("/srv/root.tar", 7L));
    }

    /** Writes an entry, and the link from the archive's stamp, as a version of the cache has them on disk. */
    private Path plant(Path archive, String version, String files) throws Exception {
        String stamp = FileStamp.of(archive, Clock.systemUTC()).text();
        return Path.of(shell("""
                umask 077; entry=$(sha256sum < $1 | cut -c -64)$2
                mkdir -p cage/roots/seen cage/roots/$entry/root/etc; ln -s $entry cage/roots/seen/$4$2
                cd cage/roots/$entry; touch $3
                printf 'size=7\\nsource=/srv/root.tar\\n' > info; printf planted > root/etc/motd
                printf %s $PWD/root
                """, archive, version, files, stamp));
    }

    @Test
    void aUseIsRecorded() throws IOException {
        Files.setLastModifiedTime(unpack(SMALL).resolveSibling("info"), FileTime.from(Instant.EPOCH));
        assertThat(cache.list().get(0).lastUsed()).isEqualTo(Instant.EPOCH);

        unpack(SMALL);

        assertThat(cache.list().get(0).lastUsed()).isAfter(Instant.EPOCH);
    }

    @Test
    void aRootThatWasDeletedByHandIsUnpackedAgain() throws IOException {
        Path archive = save(SMALL.bytes());
        OutputFiles.delete(later.unpack(archive, read -> {}));

        assertThat(unpack(archive).resolve("etc/motd")).hasContent("hello");
    }

    @Test
    void aRootThatACleanerThinnedIsUnpackedAgain() throws Exception {
        Path entry = unpack(LARGE).getParent();
        shell("find $1 -type f ! -cnewer $1/root/a -delete", entry);

        assertThat(unpack(LARGE).resolve("a")).hasSize(1 << 20);
    }

    @Test
    void aCallerWithoutAHomeOfItsOwnGetsAFolderInVarTmp() throws IOException {
        Object uid = Files.getAttribute(scratch, "unix:uid");

        assertThat(CacheFolder.LOCATION.choose(null, Map.of("HOME", scratch.toString(), "XDG_CACHE_HOME", "relative")))
                .isEqualTo(scratch.resolve(".cache/cage/roots"));
        assertThat(CacheFolder.LOCATION.choose(null, Map.of("HOME", "?")))
                .isEqualTo(Path.of("/var/tmp/cage-roots-" + uid));
    }

    @Test
    void rootLeavesNothingInAnotherUsersHomeAndTrustsNothingThere() throws IOException {
        assumeTrue(Files.getAttribute(scratch, "unix:uid").equals(0), "needs a root caller");
        unpack(SMALL);
        Path link = Files.createSymbolicLink(scratch.resolve("planted"), roots);
        assertThat(CacheFolder.LOCATION.requirePrivate(link)).isEqualTo(roots.toRealPath());

        Files.setAttribute(link, "unix:uid", 12345, LinkOption.NOFOLLOW_LINKS);
        assertThatIOException().isThrownBy(() -> CacheFolder.LOCATION.requirePrivate(link));
        Files.setAttribute(roots, "unix:uid", 12345);
        assertThatIOException().isThrownBy(() -> unpack(SMALL)).withMessageContaining("another user");
        assertThat(CacheFolder.LOCATION.choose(null, Map.of("HOME", roots.toString())))
                .isEqualTo(Path.of("/var/tmp/cage-roots-0"));
    }

    @Test
    void ofManyThreadsOneUnpacks() throws Exception {
        Path archive = save(LARGE.bytes());
        Set<Thread> unpackers = ConcurrentHashMap.newKeySet();
        Callable<String> use = () -> Files.readString(new ArchiveRoots(properties::get, Clock.systemUTC())
                .unpack(archive, read -> unpackers.add(Thread.currentThread()))
                .resolve("b"));
        ExecutorService threads = Executors.newFixedThreadPool(16);
        try {
            for (Future<String> content : threads.invokeAll(Collections.nCopies(16, use))) {
                assertThat(content.get()).isEqualTo("end");
            }
        } finally {
            threads.shutdown();
        }

        assertThat(unpackers).hasSize(1);
    }

    @Test
    void anInterruptOrAFailingListenerLeavesNothing() throws IOException {
        Path archive = save(LARGE.bytes());

        assertThatExceptionOfType(InterruptedIOException.class)
                .isThrownBy(() ->
                        cache.unpack(archive, read -> Thread.currentThread().interrupt()));
        assertThat(Thread.interrupted()).isTrue();
        assertThat(roots.toFile().list()).containsExactly("lock");

        assertThatIllegalStateException()
                .isThrownBy(() -> cache.unpack(archive, read -> {
                    throw new IllegalStateException();
                }));
        assertThat(roots.toFile().list()).containsExactly("lock");
        assertThat(unpack(archive).resolve("b")).hasContent("end");
    }

    @Test
    void aCacheThatOthersCanWriteIsRefused() throws IOException {
        unpack(SMALL);
        assertThat(mode(roots)).isEqualTo(0700);

        Files.setAttribute(roots, "unix:mode", 0777);

        assertThatIOException()
                .isThrownBy(() -> unpack(SMALL))
                .withMessageContainingAll("another user", roots.toString(), "cage.archive.dir");
    }

    @Test
    void aCacheThatCannotBeMadeGivesTheRemedy() throws IOException {
        Files.createFile(roots.getParent());

        assertThatIOException()
                .isThrownBy(() -> unpack(SMALL))
                .withMessageContainingAll("cannot create the cache " + roots, "XDG_CACHE_HOME");
    }
}
