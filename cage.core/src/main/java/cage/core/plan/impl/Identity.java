package cage.core.plan.impl;

import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.User;
import cage.core.host.Host;
import cage.core.host.IdRanges;
import java.util.Optional;

/**
 * The id maps of one sandbox.
 *
 * @param hostUid who the command is on the host
 * @param bindUidMap for a root caller's binds: shows the caller's files as the command's own
 */
public record Identity(long hostUid, long hostGid, String uidMap, String gidMap, String bindUidMap, String bindGidMap) {
    /** Neither Debian nor systemd gives this id out, and it exists in a container with 65,536 ids. */
    private static final long DEFAULT_HOST_ID = 65_530;

    static Identity of(SandboxPolicy policy, Host host) throws SandboxException {
        User inside = policy.user();
        Optional<User> named = policy.hostUser();
        if (!host.isRoot()) {
            if (named.isPresent()
                    && (named.get().uid() != host.uid() || named.get().gid() != host.gid())) {
                throw new SandboxException(
                        "host-user " + named.get() + ": only root can run a command as another user; leave it out");
            }
            return new Identity(
                    host.uid(),
                    host.gid(),
                    map(inside.uid(), host.uid()).toString(),
                    map(inside.gid(), host.gid()).toString(),
                    "",
                    "");
        }
        long uid = host.uids().highestUpTo(named.isPresent() ? named.get().uid() : DEFAULT_HOST_ID);
        long gid = host.gids().highestUpTo(named.isPresent() ? named.get().gid() : DEFAULT_HOST_ID);
        if (uid == 0
                || gid == 0
                || (named.isPresent()
                        && (uid != named.get().uid() || gid != named.get().gid()))) {
            throw new SandboxException("host-user " + named.map(User::toString).orElse(Long.toString(DEFAULT_HOST_ID))
                    + " does not exist in this user namespace; name ids from /proc/self/uid_map and gid_map");
        }
        return new Identity(
                uid,
                gid,
                withCaller(inside.uid(), uid, host.uid()),
                withCaller(inside.gid(), gid, host.gid()),
                host.uids().swapping(host.uid(), uid),
                host.gids().swapping(host.gid(), gid));
    }

    User onHost() {
        return User.of((int) hostUid, (int) hostGid);
    }

    private static StringBuilder map(long inside, long outside) {
        return IdRanges.line(new StringBuilder(), inside, outside, 1);
    }

    /** The init stays the caller, so the caller needs an id inside too. The command can never take it. */
    private static String withCaller(long inside, long outside, long caller) {
        return IdRanges.line(map(inside, outside), inside == 0 ? 1 : 0, caller, outside == caller ? 0 : 1)
                .toString();
    }
}
