package cage.gateway.impl;

import cage.api.Network;
import cage.api.Secret;
import cage.core.spi.AddressRange;
import cage.gateway.spi.Vault;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a gateway is to give one sandbox.
 *
 * @param secrets those of the network, each with its value
 * @param vault null without secrets
 */
record Terms(
        Network network,
        AddressRange range,
        List<Secret> secrets,
        @Nullable Vault vault) {}
