package cage.itest.osgi;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.SandboxLauncher;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.ServiceReference;

/** A bundle with one component, which has a reference to a launcher. */
public record ConsumerBundle(BundleContext context, Bundle bundle) implements AutoCloseable {
    private static final String MANIFEST = """
            Manifest-Version: 1.0
            Bundle-ManifestVersion: 2
            Bundle-SymbolicName: %s
            Import-Package: cage.api
            Service-Component: component.xml
            """;
    private static final String COMPONENT = """
            <scr:component xmlns:scr="http://www.osgi.org/xmlns/scr/v1.3.0" name="holder" immediate="true">
              <service><provide interface="java.util.function.Supplier"/></service>
              <reference name="launcher" field="launcher" interface="cage.api.SandboxLauncher"
                         policy="%s" policy-option="%s"/>
              <implementation class="%s"/>
            </scr:component>
            """;

    /** Installs and starts one, with the reference's policy and its option as the component's XML spells them. */
    static ConsumerBundle start(BundleContext context, String policy, String option)
            throws IOException, BundleException {
        String name = "consumer-" + UUID.randomUUID();
        String classFile = LauncherHolder.class.getName().replace('.', '/') + ".class";
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream jar = new ZipOutputStream(bytes);
                InputStream holder = LauncherHolder.class.getResourceAsStream("/" + classFile)) {
            jar.putNextEntry(new ZipEntry(JarFile.MANIFEST_NAME));
            jar.write(MANIFEST.formatted(name).getBytes(UTF_8));
            jar.putNextEntry(new ZipEntry("component.xml"));
            jar.write(COMPONENT
                    .formatted(policy, option, LauncherHolder.class.getName())
                    .getBytes(UTF_8));
            jar.putNextEntry(new ZipEntry(classFile));
            holder.transferTo(jar);
        }
        Bundle bundle = context.installBundle(name, new ByteArrayInputStream(bytes.toByteArray()));
        bundle.start();
        return new ConsumerBundle(context, bundle);
    }

    /** The component of this moment, which gives the launcher that it is bound to. */
    @SuppressWarnings("unchecked")
    public Supplier<SandboxLauncher> component() {
        ServiceReference<?> reference = bundle.getRegisteredServices()[0];
        return (Supplier<SandboxLauncher>) context.getService(reference);
    }

    public SandboxLauncher launcher() {
        return component().get();
    }

    public String backend() {
        return launcher().backend().name();
    }

    @Override
    public void close() throws BundleException {
        bundle.uninstall();
    }
}
