package cage.gateway.http.impl;

import cage.api.Network;
import cage.api.Secret;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The two filters of a connection to a host with two secrets, without TLS. */
final class FilterPair {
    static final String VALUE = "s3cr3t/Value+1";
    static final String STARS = "*".repeat(VALUE.length());
    static final String KEY = "another-key-2";
    static final String HOST = "Host: api.example.org\r\n";
    static final String GET = "GET / HTTP/1.1\r\n" + HOST;
    static final String UPGRADE = GET + "Connection: Upgrade\r\nUpgrade: websocket\r\n";
    static final String SWITCHED = "HTTP/1.1 101 OK\r\nUpgrade: websocket\r\n\r\n";

    final Tape toServer = new Tape();
    final Tape toSandbox = new Tape();
    final RequestFilter requests;
    final ResponseFilter responses;

    FilterPair() throws IOException {
        List<Credential> credentials = new ArrayList<>();
        for (Secret secret : Network.filtered()
                .secret("TOKEN@api.example.org", VALUE)
                .secret("KEY@api.example.org:X-Key", KEY)
                .secrets()) {
            credentials.add(Credential.of(secret, Map.of("TOKEN", "cage_token", "KEY", "cage_key")));
        }
        Exchanges exchanges = new Exchanges();
        requests = new RequestFilter(credentials, exchanges, toServer);
        responses = new ResponseFilter(new Needles(List.of(VALUE, KEY)), exchanges, toSandbox);
    }

    static FilterPair after(String request) throws IOException {
        FilterPair pair = new FilterPair();
        pair.send(request);
        return pair;
    }

    /** Returns what the server gets. */
    String send(String text) throws IOException {
        requests.read(Tape.bytes(text));
        return toServer.take();
    }

    /** Returns what the sandbox gets. */
    String answer(String text) throws IOException {
        responses.read(Tape.bytes(text));
        return toSandbox.take();
    }
}
