package cage.core.doctor.impl;

import cage.api.Suggestion;
import java.nio.file.Path;
import java.util.List;

/**
 * Something of the host that a command asked for and did not get.
 *
 * @param asked the path as the command had it
 * @param place the least that would have to be bound for it
 * @param also what it takes beside the bind
 */
record Need(Path asked, View.Place place, Access access, boolean minor, List<Suggestion> also) {
    enum Access {
        READ,
        /** A program, which is likely to need what lies around it. */
        RUN,
        WRITE
    }

    Need at(View.Place other) {
        return new Need(other.inside(), other, access, minor, also);
    }
}
