package cage.core.cow.impl;

import cage.core.cow.store.impl.Stat;
import java.time.Instant;

/** What a file keeps when it is renamed, or moved with its folder. */
record Likeness(long size, Instant modified) {
    static Likeness of(Stat stat) {
        return new Likeness(stat.size(), stat.modified());
    }
}
