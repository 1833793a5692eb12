package cage.core.ceiling.impl;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.PolicyOption;
import cage.api.SandboxPolicy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/** Ceilings and policies in one line of text: {@code KEY=VALUE} words, of which each is a line of a ceiling. */
final class Written {
    private Written() {}

    static Bounds bounds(Path base, String... ceilings) throws CeilingException {
        List<Ceiling> all = new ArrayList<>();
        for (String ceiling : ceilings) {
            List<Ceiling.Entry> entries = new ArrayList<>();
            for (String[] word : words(ceiling)) {
                entries.add(Ceiling.Entry.of(word[0], word[1], OptionalInt.of(entries.size() + 1)));
            }
            all.add(Ceiling.of("/etc/ceiling" + all.size() + ".toml", base, entries));
        }
        return new Bounds(all);
    }

    static SandboxPolicy policy(Path base, String options) {
        SandboxPolicy.Builder policy = SandboxPolicy.builder();
        words(options).forEach(word -> PolicyOption.named(word[0]).orElseThrow().apply(policy, word[1], base));
        return policy.build();
    }

    private static List<String[]> words(String text) {
        return text == null || text.isBlank()
                ? List.of()
                : List.of(text.strip().split("\\s+")).stream()
                        .map(word -> word.split("=", 2))
                        .toList();
    }
}
