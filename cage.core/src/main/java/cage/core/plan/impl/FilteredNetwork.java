package cage.core.plan.impl;

import cage.api.Network;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.host.SystemProperties;
import cage.core.spi.AddressRange;
import cage.core.spi.Extensions;
import cage.core.spi.Gateway;
import cage.core.spi.Uplink;
import java.util.Optional;

/** What a plan has of a filtered network. It serves one sandbox. */
public record FilteredNetwork(AddressRange range, Uplink uplink) {
    /** Returns empty for any other network. */
    public static Optional<FilteredNetwork> of(Network network, Extensions extensions) throws SandboxException {
        if (!network.isFiltered()) {
            return Optional.empty();
        }
        Gateway gateway = extensions
                .gateway()
                .orElseThrow(
                        () -> new SandboxException(
                                "the policy has a filtered network, and nothing here can serve one; install the module cage.gateway"));
        AddressRange range = SystemProperties.networkRange();
        return Optional.of(new FilteredNetwork(range, gateway.prepare(network, range)));
    }

    /** Returns the entry that leads lookups to the gateway. Without a network of its own, a command has no UDP. */
    MountEntry resolver(SandboxPolicy policy, Root root, Confinement confinement) {
        String text = "nameserver " + AddressRange.format(range.nameServer()) + "\noptions ndots:0"
                + (confinement.hasNamespaces() ? "\n" : " use-vc\n");
        return root.over(MountEntry.file(MountTable.RESOLVER, text), policy);
    }
}
