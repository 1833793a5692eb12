package cage.cli;

import java.util.List;
import java.util.Properties;

/** Has the gateway and pulls go by {@code https_proxy} and its kin, as other commands do, unless the JVM was given a proxy. */
final class ProxyVariables {
    private static final List<String> JVM_SETTINGS =
            List.of("https.proxyHost", "http.proxyHost", "socksProxyHost", "java.net.useSystemProxies");

    private ProxyVariables() {}

    static void honour(Properties properties) {
        // Without this, the JDK's HTTP client keeps a password from the proxy that asks for it.
        properties.putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
        for (String setting : JVM_SETTINGS) {
            if (properties.containsKey(setting)) {
                return;
            }
        }
        properties.putIfAbsent("cage.network.proxy", "environment");
    }
}
