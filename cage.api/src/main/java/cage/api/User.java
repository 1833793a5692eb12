package cage.api;

import org.jspecify.annotations.Nullable;

/** A numeric user and group. */
public final class User {
    private final int uid;
    private final int gid;

    private User(int uid, int gid) {
        this.uid = Checks.range("a uid", uid, 0, Integer.MAX_VALUE);
        this.gid = Checks.range("a gid", gid, 0, Integer.MAX_VALUE);
    }

    /** Returns the user with these ids. */
    public static User of(int uid, int gid) {
        return new User(uid, gid);
    }

    /** Returns the user id. */
    public int uid() {
        return uid;
    }

    /** Returns the group id. */
    public int gid() {
        return gid;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof User that && uid == that.uid && gid == that.gid;
    }

    @Override
    public int hashCode() {
        return 31 * uid + gid;
    }

    /** Returns {@code uid:gid}. */
    @Override
    public String toString() {
        return uid + ":" + gid;
    }
}
