package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares generated stacks with umoci. They have few names, so that most entries meet an earlier one. */
class RandomStacksTest extends StackFixture {
    private record Entry(char type, String name, String link) implements Consumer<Tar> {
        @Override
        public void accept(Tar tar) {
            int mode = List.of(0700, 0755, 01777).get(Math.floorMod((name + link).hashCode(), 3));
            tar.pax("mtime=" + ((type + name + link).hashCode() >>> 1));
            if (type == '0') {
                tar.file(name, link, mode);
            } else {
                tar.header(type, name, link, mode, 0);
            }
        }
    }

    private static final int LAYERS = 4;
    private static final int ENTRIES = 14;

    private final Random random = new Random();

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("cage.test.stacks", 8));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void rootIsUmocis(int seed) throws Exception {
        random.setSeed(seed);
        List<List<Entry>> stack = new ArrayList<>();
        for (int i = 0; i < LAYERS; i++) {
            List<Entry> layer = new ArrayList<>();
            stack.add(layer);
            while (layer.size() < ENTRIES) {
                layer.add(entry(layer));
            }
            dropWhatIsRefused(stack, layer);
        }
        Path root = flatten(bytes(stack));
        assertSameTree(root, umoci(bytes(stack)), false);
        String sum = "find $1 -type f -printf '%i %s\\n' | sort -u | awk '{ sum += $2 } END { print sum + 0 }'";
        assertThat(shell(sum, root)).isEqualTo(size + "\n");
    }

    private void dropWhatIsRefused(List<List<Entry>> stack, List<Entry> layer) {
        try {
            flatten(bytes(stack));
        } catch (IOException e) {
            assertThat(e)
                    .hasMessageFindingMatch("beneath a (file|loop|link that leads out)|no earlier file|its target");
            String name = String.valueOf(e.getMessage()).split("/?\"", -1)[1];
            assertThat(layer.removeIf(
                            entry -> entry.name().equals(name) || entry.link().equals(name)))
                    .as("%s in %s", e, stack)
                    .isTrue();
            dropWhatIsRefused(stack, layer);
        }
    }

    private Entry entry(List<Entry> layer) {
        // umoci would follow a link of the whiteout's own layer.
        boolean mayWhiteOut = layer.stream().allMatch(entry -> entry.type() == '0' || entry.type() == '5');
        String folder = random.nextInt(3) == 0 ? "" : name(2) + "/";
        return switch (random.nextInt(mayWhiteOut ? 12 : 9)) {
            case 0, 1, 2, 3 -> new Entry('0', name(3), "x".repeat(random.nextInt(9)));
            case 4, 5, 6 -> new Entry('5', name(3), "");
            case 7 -> new Entry('2', name(2), List.of("", "/", "../", "./").get(random.nextInt(4)) + name(2));
            case 8 -> new Entry('1', name(3) + "/link" + layer.size(), name(3));
            case 9, 10 -> new Entry('0', folder + ".wh." + name(1), "");
            default -> new Entry('0', folder + ".wh..wh..opq", "");
        };
    }

    private String name(int depth) {
        int steps = 1 + Math.max(random.nextInt(depth), random.nextInt(depth));
        return random.ints(steps, 'a', 'd').mapToObj(Character::toString).collect(Collectors.joining("/"));
    }

    private static List<byte[]> bytes(List<List<Entry>> stack) {
        List<byte[]> layers = new ArrayList<>();
        for (List<Entry> entries : stack) {
            Tar tar = new Tar();
            entries.forEach(entry -> entry.accept(tar));
            layers.add(tar.bytes());
        }
        return layers;
    }
}
