package cage.itest.network;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** The name server of the run's {@code /etc/resolv.conf}. A name that it was not given does not exist. */
public final class FakeResolver implements AutoCloseable {
    static final String ADDRESS = "127.0.0.53";

    private static final int HEADER = 12;
    private static final short A = 1;
    private static final short AAAA = 28;

    private final DatagramSocket socket = new DatagramSocket(new InetSocketAddress(ADDRESS, 53));
    private final Thread thread = new Thread(this::serve, "fake-resolver");
    private final Map<String, List<byte[]>> records = new HashMap<>();
    private final Set<String> asked = new HashSet<>();
    private final Set<String> hanging = new HashSet<>();
    private final List<DatagramPacket> held = new ArrayList<>();

    FakeResolver() throws IOException {
        thread.setDaemon(true);
        thread.start();
    }

    /** Gives a name these addresses in the place of those it had. {@code ::ffff:a.b.c.d} is an AAAA record. */
    public synchronized void set(String name, String... addresses) throws UnknownHostException {
        List<byte[]> all = new ArrayList<>();
        for (String address : addresses) {
            byte[] bytes = InetAddress.getByName(address).getAddress();
            boolean mapped = bytes.length == 4 && address.contains(":");
            all.add(
                    mapped
                            ? ByteBuffer.allocate(16)
                                    .putInt(8, 0xffff)
                                    .put(12, bytes)
                                    .array()
                            : bytes);
        }
        records.put(name, all);
    }

    /** Leaves the queries for a name unanswered until {@link #release}. The C library waits 30 seconds. */
    public synchronized void hang(String name) {
        hanging.add(name);
    }

    public synchronized void release() throws IOException {
        hanging.clear();
        for (DatagramPacket query : held) {
            answer(query);
        }
        held.clear();
    }

    /** The names that were looked up so far, in lower case. */
    public synchronized Set<String> asked() {
        return Set.copyOf(asked);
    }

    private void serve() {
        try {
            while (true) {
                DatagramPacket query = new DatagramPacket(new byte[1500], 1500);
                socket.receive(query);
                answer(query);
            }
        } catch (IOException e) {
            if (!socket.isClosed()) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private synchronized void answer(DatagramPacket query) throws IOException {
        ByteBuffer question = ByteBuffer.wrap(query.getData()).position(HEADER);
        String name = nameIn(question);
        short type = question.getShort();
        asked.add(name);
        if (hanging.contains(name)) {
            held.add(query);
            return;
        }
        List<byte[]> found = records.getOrDefault(name, List.of()).stream()
                .filter(address -> type == (address.length == 4 ? A : AAAA))
                .toList();
        ByteBuffer reply = ByteBuffer.allocate(1500).put(query.getData(), 0, question.position() + Short.BYTES);
        reply.putShort(2, (short) (records.containsKey(name) ? 0x8180 : 0x8183));
        reply.putShort(6, (short) found.size()).putInt(8, 0);
        for (byte[] address : found) {
            // The question's name, the type, the class IN, and no time to live.
            reply.putShort((short) (0xc000 | HEADER))
                    .putShort(type)
                    .putShort((short) 1)
                    .putInt(0);
            reply.putShort((short) address.length).put(address);
        }
        socket.send(new DatagramPacket(reply.array(), reply.position(), query.getSocketAddress()));
    }

    private static String nameIn(ByteBuffer question) {
        StringJoiner name = new StringJoiner(".");
        for (int length = question.get(); length > 0; length = question.get()) {
            byte[] label = new byte[length];
            question.get(label);
            name.add(new String(label, ISO_8859_1));
        }
        return name.toString().toLowerCase(Locale.ROOT);
    }

    @Override
    public void close() throws IOException, InterruptedException {
        release();
        socket.close();
        thread.join();
    }
}
