package service;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.logging.LogManager;
import java.util.stream.Stream;
import javax.crypto.Cipher;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import library.Greeting;

/** Tells what it runs on, and what it can see that it should not. */
public final class Worker {
    private Worker() {}

    public static void main(String[] args) throws Exception {
        System.out.println(Greeting.text() + " " + List.of(args) + " from pid "
                + ProcessHandle.current().pid());
        System.out.println("module " + Worker.class.getModule().getName());
        System.out.println("JDK " + System.getProperty("java.home"));

        // Each of these reads a file that a packaged JDK keeps in /etc.
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init((KeyStore) null);
        System.out.println("settings "
                + (((X509TrustManager) trust.getTrustManagers()[0]).getAcceptedIssuers().length > 0)
                + " " + (Cipher.getMaxAllowedKeyLength("AES") > 128)
                + " " + (LogManager.getLogManager().getProperty("handlers") != null));

        try (Stream<Path> code = Files.walk(Path.of("/java"));
                Stream<Path> jdk = Files.walk(Path.of(System.getProperty("java.home")))) {
            System.out.println("secrets "
                    + Stream.of(code, jdk, Stream.of(System.getProperties(), System.getenv()))
                            .flatMap(all -> all)
                            .filter(seen -> seen.toString().contains("planted"))
                            .toList());
        }
    }
}
