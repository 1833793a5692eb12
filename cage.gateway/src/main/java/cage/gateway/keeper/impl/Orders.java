package cage.gateway.keeper.impl;

import cage.api.Network;
import cage.api.Secret;
import cage.core.spi.AddressRange;
import cage.core.spi.Hatch;
import cage.core.spi.ProcessId;
import cage.gateway.spi.Vault;
import cage.gateway.spi.VaultFactory;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * What a keeper is to serve. It holds the secrets, so it travels only through a pipe.
 *
 * @param network its rules, but for the secrets and the log
 * @param secrets each with its value
 * @param vault null without secrets
 * @param log null without a log
 */
public record Orders(
        String sandbox,
        Hatch hatch,
        AddressRange range,
        Network network,
        List<Secret> secrets,
        @Nullable Vault vault,
        @Nullable OpenFile log) {

    void write(DataOutput out) throws IOException {
        out.writeUTF(sandbox);
        write(out, hatch.holder());
        out.writeInt(hatch.descriptor());
        write(out, hatch.init());
        out.writeBoolean(hatch.ownNetwork());
        out.writeInt(range.first());
        out.writeInt(range.prefix());
        Texts.write(out, network.allowed());
        Texts.write(out, network.denied());
        Texts.write(out, network.hostServices());
        Texts.write(out, network.published());
        Texts.write(out, secrets);
        Texts.write(
                out,
                secrets.stream().map(secret -> secret.value().orElseThrow()).toList());
        Texts.writeBytes(out, vault == null ? new byte[0] : vault.save());
        out.writeUTF(log == null ? "" : log.identity());
    }

    static Orders read(DataInput in) throws IOException {
        String sandbox = in.readUTF();
        Hatch hatch = new Hatch(readProcess(in), in.readInt(), readProcess(in), in.readBoolean());
        AddressRange range = new AddressRange(in.readInt(), in.readInt());
        Network network = Network.filtered()
                .allow(Texts.read(in).toArray(String[]::new))
                .deny(Texts.read(in).toArray(String[]::new));
        for (String service : Texts.read(in)) {
            network = network.hostService(service);
        }
        for (String ports : Texts.read(in)) {
            network = network.publish(ports);
        }
        List<String> rules = Texts.read(in);
        List<String> values = Texts.read(in);
        for (int i = 0; i < rules.size(); i++) {
            network = network.secret(rules.get(i), values.get(i));
        }
        byte[] saved = Texts.readBytes(in);
        Vault vault = rules.isEmpty() ? null : restore(network.secrets(), saved);
        String log = in.readUTF();
        return new Orders(
                sandbox, hatch, range, network, network.secrets(), vault, log.isEmpty() ? null : new OpenFile(log));
    }

    private static Vault restore(List<Secret> secrets, byte[] saved) throws IOException {
        return ServiceLoader.load(VaultFactory.class)
                .findFirst()
                .orElseThrow(() -> new IOException("the jar of cage.gateway.http has lost its META-INF/services"))
                .restore(secrets, saved);
    }

    private static void write(DataOutput out, ProcessId process) throws IOException {
        out.writeInt(process.pid());
        out.writeLong(process.startTime());
    }

    private static ProcessId readProcess(DataInput in) throws IOException {
        return new ProcessId(in.readInt(), in.readLong());
    }
}
