package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.RootCache;
import cage.shell.VerbReply;
import cage.shell.verbs.Fakes.Answer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ImageCacheVerbsTest extends VerbTestBase {
    private static final String A = "sha256:" + "a".repeat(64);
    private static final String PINNED = "localhost/old@sha256:" + "9".repeat(64);

    private final FakeImages images = new FakeImages();

    @BeforeEach
    void fill() {
        images.add('a', Duration.ofDays(40), "localhost/old", PINNED);
        images.add('b', Duration.ofDays(2));
        RootCache.Entry root = Fakes.of(
                RootCache.Entry.class,
                Map.of(
                        "digest", "c".repeat(64),
                        "source", "/r.tar",
                        "folder", Path.of("/cache/c"),
                        "size", 1L,
                        "lastUsed", Instant.now().minus(Duration.ofDays(1))));
        services.put("roots", Fakes.of(RootCache.class, Map.of("list", List.of(root))));
        services.put("images", images);
    }

    @Test
    void imagesAreListedAfterTheRoots() {
        assertThat(shown("cache")).isEqualTo("""
                DIGEST        SIZE  UNUSED  SOURCE
                cccccccccccc    1B      1d  /r.tar
                aaaaaaaaaaaa  2.0K     40d  localhost/old:latest %s
                bbbbbbbbbbbb  2.0K      2d  -""".formatted(PINNED));
        assertThat(shown("cache", "--quiet")).isEqualTo("localhost/old:latest\n" + PINNED);
    }

    static List<String> namesOfA() {
        return List.of("localhost/old", PINNED, "localhost/old:1@" + A, A, "a".repeat(12), "a".repeat(64));
    }

    @ParameterizedTest
    @MethodSource("namesOfA")
    void anImageIsRemovedByAnyOfItsNames(String name) {
        assertThat(call("cache", "--remove", name).status()).isZero();

        assertThat(shown("cache")).contains("bbbb").doesNotContain("aaaa");
    }

    @Test
    void aNameThatLeadsNowhereIsSaidAndStopsNoOther() {
        assertThat(call("cache", "--remove", "bbbb", "--remove", A).status()).isEqualTo(VerbReply.NO);

        assertThat(stderr()).isEqualTo("cage: the cache has no image bbbb; see cage cache\n");
        assertThat(shown("cache")).contains("bbbb").doesNotContain("aaaa");
    }

    @Test
    void ageSparesWhatIsYoungInSilenceAndWhatIsInUseByName() {
        images.inUse.add(A);
        assertThat(shown("cache", "--unused-for", "30d", "--json")).isEqualTo("[]");
        assertThat(stderr()).isEqualTo("cage: spared the image localhost/old:latest, which a sandbox uses\n");
        assertThat(call("cache", "--remove", A).status()).isEqualTo(VerbReply.NO);

        images.inUse.clear();
        assertThat(shown("cache", "--unused-for", "30d")).contains("aaaa").doesNotContain("bbbb");
    }

    @Test
    void misuseRemovesAndPullsNothing() {
        assertThat(List.of(
                        call("cache", "--unused-for", "30"),
                        call("cache", "--clear", "--unused-for", "30d"),
                        call("cache", "--remove", A, "--remove", "No Name"),
                        call("pull", "localhost/new", "No Name"),
                        call("pull")))
                .containsOnly(new VerbReply(VerbReply.FAILURE, null));
        assertThat(images.list()).hasSize(2);
    }

    @Test
    void eachPartWorksWithoutTheOthersModule() {
        Object roots = services.put("roots", absent("cage.archive"));
        assertThat(shown("cache")).contains("aaaa");

        services.put("images", absent("cage.image"));
        assertThat(call("cache").status()).isEqualTo(VerbReply.FAILURE);

        services.put("roots", roots);
        assertThat(shown("cache")).contains("cccc");
        assertThat(call("cache", "--remove", A).status()).isEqualTo(VerbReply.FAILURE);
        assertThat(stderr()).isEqualTo("cage: needs cage.archive\ncage: needs cage.image\n");
    }

    @Test
    void aPullThatFailsStopsNoOther() {
        VerbReply reply = call("pull", "--json", "localhost/absent", PINNED, PINNED);

        assertThat(reply.status()).isEqualTo(VerbReply.FAILURE);
        assertThat(reply.value()).asString().contains("\"source\": \"" + PINNED, "\"digest\": \"" + A);
        assertThat(stderr()).isEqualTo("cage: no image localhost/absent:latest\n");
        assertThat(images.fetched).hasSize(1);
    }

    private static Answer absent(String module) {
        return arguments -> {
            throw new IllegalStateException("needs " + module);
        };
    }
}
