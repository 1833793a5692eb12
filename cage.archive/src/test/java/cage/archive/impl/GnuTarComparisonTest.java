package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** GNU tar or bsdtar packs a tree, and the root must be what GNU tar unpacks. */
class GnuTarComparisonTest extends CacheFixture {
    /** What every format can hold. One of the sparse files needs more than a header for its map. */
    private static final String PLAIN_TREE = """
            umask 022; mkdir tree; cd tree; mkdir empty usr; mkdir -m 750 usr/bin
            seq 30000 > usr/bin/tool; chmod 755 usr/bin/tool; ln usr/bin/tool hard; : > nothing
            for name in 'caf\\351' 'caf\\350' 'caf\\303\\251' '\\347\\214\\253' 'a\\\\b c%%41+' 'two\\nlines' 'a=b'; do
                name=$(printf "$name"); printf %s "$name" > "$name"; ln "$name" "usr/$name"; ln -s "../$name" "to $name"
            done
            for target in a//b/ / // ./ a/./b/.. ///a a///b a// /etc/absent; do ln -s $target link$((n += 1)); done
            truncate -s 1M all-hole ends-in-hole
            for at in $(seq 0 2 60); do echo $at | dd of=ends-in-hole bs=8K seek=$at conv=notrunc status=none; done
            echo end | dd of=starts-with-hole bs=1M seek=1 status=none
            find . -exec touch -h -d @1600000000.123456789 {} +
            """;

    /** A name that ustar splits in two. */
    private static final String SPLIT_NAME = """
            folder=$(printf '%070d/%070d' 1 2); mkdir -p $folder; echo split > $folder/$(printf '%090d\\351' 3)
            """;

    /** What needs an extension. */
    private static final String EXTENDED = SPLIT_NAME + """
            long=$(printf 'long%0150d' 0); mkdir usr/$long
            for letter in '\\350' '\\351' '\\303\\251'; do
                name=usr/$long/$long$(printf $letter); echo $name > $name; ln $name $name.hard; ln -s $name// $name.soft
            done
            cp --sparse=always ends-in-hole usr/$long/$long$(printf '\\303\\251').sparse
            touch -d 1960-01-01 early; touch -d 2250-01-01 late
            """;

    /** Java sets the time of a link to the microsecond only. */
    private static final String LISTING = """
            cd $1; export LC_ALL=C
            {
                find . -mindepth 1 -type l -printf '%p %Ts %l\\0' -o -printf '%p %y %m %n %T@\\0'
                find . -type f -exec md5sum -z {} +
            } | sort -z | sed -zn 'l 0' | tr '\\0' '\\n'
            """;

    /** What each script has made. Packing only reads a tree, so the cases share it. */
    private static final Map<String, Path> TREES = new HashMap<>();

    @TempDir
    static Path shared;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tar --format=gnu",
                "tar --format=gnu --sparse",
                "tar --format=gnu --sparse -g snapshot",
                "tar --format=gnu --label=root --blocking-factor=1",
                "tar --format=oldgnu --sparse",
                "tar --format=posix",
                "tar --format=posix --sparse --sparse-version=0.0",
                "tar --format=posix --sparse --sparse-version=0.1",
                "tar --format=posix --sparse --sparse-version=1.0",
                "tar --format=posix --sparse -g snapshot",
                "tar --format=posix --label=root --xattrs --acls --pax-option=comment=global",
                "bsdtar --format=gnutar",
                "bsdtar --format=pax",
                "bsdtar --format=paxr"
            })
    void aFormatWithExtensions(String packer) throws Exception {
        compare(PLAIN_TREE + EXTENDED, packer, "");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tar", "bsdtar"})
    void theOldFormats(String program) throws Exception {
        compare(PLAIN_TREE, program + " --format=v7", "");
        compare(PLAIN_TREE + SPLIT_NAME, program + " --format=ustar", "");
    }

    /** bsdtar pads what it writes to a pipe, which GNU tar does not always take. So it reads the plain archive. */
    @ParameterizedTest
    @ValueSource(strings = {"gzip", "bzip2", "xz", "zstd", "lz4", "lzip", "lzma", "compress"})
    void aCompression(String program) throws Exception {
        assumeProgram(program);
        compare(PLAIN_TREE, "tar --sparse", "-I " + program);
        compare(PLAIN_TREE, "bsdtar --format=paxr", program.equals("compress") ? "-Z" : "--" + program);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gnu", "posix"})
    void aLaterLevelOfAnIncrementalArchiveAndAnAppendedOne(String format) throws Exception {
        shell(PLAIN_TREE + """
                cd ..; tar --format=$1 -g snapshot -C tree -cf first.tar .
                rm tree/nothing; mv tree/empty tree/moved; echo new > tree/usr/new
                tar --format=$1 -g snapshot -C tree -cf second.tar .
                echo again > tree/nothing; tar -C tree -rf first.tar ./nothing
                for name in first second; do mkdir $name; tar -C $name -xpf $name.tar; done
                """, format);

        assertSame(unpack(scratch.resolve("first.tar")), "first");
        assertSame(unpack(scratch.resolve("second.tar")), "second");
    }

    @ParameterizedTest
    @CsvSource({
        "3, tar -S --format=posix",
        "9, tar -S --format=posix",
        "9, tar -S --format=posix --sparse-version=0.0",
        "9, tar -S --format=posix --sparse-version=0.1",
        "3, tar -S --format=gnu",
        "9, tar -S --format=gnu",
        "9, bsdtar"
    })
    void aSparseFileOfGibibytes(long gibibytes, String packer) throws Exception {
        assumeProgram(packer.split(" ", 2)[0]);
        long size = gibibytes << 30;
        shell("""
                printf a > large; printf z | dd of=large bs=1 seek=$(($1 - 100000)) status=none; truncate -s $1 large
                echo next > next; $2 -cf root.tar large next
                """, size, packer);

        Path root = unpack(scratch.resolve("root.tar"));

        assertThat(root.resolve("large")).hasSize(size);
        assertThat(byteAt(root.resolve("large"), 0)).isEqualTo('a');
        assertThat(byteAt(root.resolve("large"), size - 100_000)).isEqualTo('z');
        assertThat(shell("du -k $1/large", root)).matches("\\d{1,3}\\s+\\S+\\s");
        assertThat(root.resolve("next")).hasContent("next");
    }

    @Test
    void namesThatDifferInOneLatin1LetterStayTwoFiles() throws Exception {
        shell("mkdir tree; echo 1 > tree/$(printf 'caf\\350'); echo 2 > tree/$(printf 'caf\\351')");
        shell("LC_ALL=C.UTF-8 tar --format=posix -C tree -cf root.tar .");

        assertThat(shell("cd $1; cat $(printf 'caf\\350 caf\\351')", unpack(scratch.resolve("root.tar"))))
                .isEqualTo("1\n2\n");
    }

    private void compare(String tree, String packer, String compression) throws Exception {
        assumeProgram(packer.split(" ", 2)[0]);
        if (!TREES.containsKey(tree)) {
            shell("mkdir $1; cd $1; " + tree, shared.resolve("" + TREES.size()));
            TREES.put(tree, shared.resolve(TREES.size() + "/tree"));
        }
        Path made = TREES.get(tree);
        shell("""
                export LC_ALL=C.UTF-8; rm -rf expected; mkdir expected
                $1 -cf - -C $3 . | tar -C expected --delay-directory-restore -xpf -
                rm -f snapshot; $1 $2 -cf - -C $3 . | cat > root.tar
                """, packer, compression, made);

        Path root = unpack(scratch.resolve("root.tar"));

        assertSame(root, "expected");
        shell("diff -r --no-dereference $1 $2", made, root);
    }

    private void assertSame(Path root, String expected) throws Exception {
        assertThat(shell(LISTING, root).lines())
                .isNotEmpty()
                .containsExactlyElementsOf(shell(LISTING, expected).lines().toList());
    }

    private static char byteAt(Path file, long offset) throws Exception {
        try (FileChannel channel = FileChannel.open(file)) {
            ByteBuffer one = ByteBuffer.allocate(1);
            channel.read(one, offset);
            return (char) one.get(0);
        }
    }
}
