package cage.core.plan.impl;

import cage.api.SandboxPolicy;
import cage.core.seccomp.impl.PidScope;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The default isolation: a namespace of each kind, with the init as PID 1. */
final class AllNamespaces implements Confinement {
    @Override
    public void require(Ability ability) {}

    @Override
    public boolean hasDoor() {
        return true;
    }

    @Override
    public boolean endsWithInit() {
        return true;
    }

    @Override
    public int flags() {
        return Protocol.PLAN_PID_NAMESPACE;
    }

    @Override
    public List<String> protections() {
        List<String> protections = new ArrayList<>(HostPids.NAMESPACES);
        protections.add("pid-namespace");
        return protections;
    }

    @Override
    public PidScope pids() {
        return PidScope.SANDBOX;
    }

    @Override
    public List<MountEntry> proc(SandboxPolicy policy) throws IOException {
        return ProcEntries.ofOwn(policy);
    }
}
