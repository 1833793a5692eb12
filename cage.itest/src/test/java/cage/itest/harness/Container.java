package cage.itest.harness;

import static org.ops4j.pax.exam.Constants.START_LEVEL_TEST_BUNDLE;
import static org.ops4j.pax.exam.CoreOptions.bootDelegationPackages;
import static org.ops4j.pax.exam.CoreOptions.bundle;
import static org.ops4j.pax.exam.CoreOptions.composite;
import static org.ops4j.pax.exam.CoreOptions.frameworkProperty;
import static org.ops4j.pax.exam.CoreOptions.frameworkStartLevel;
import static org.ops4j.pax.exam.CoreOptions.options;
import static org.ops4j.pax.exam.CoreOptions.systemPackages;
import static org.ops4j.pax.exam.CoreOptions.systemProperty;
import static org.ops4j.pax.exam.CoreOptions.systemTimeout;

import java.time.Duration;
import java.util.stream.Stream;
import org.ops4j.pax.exam.Option;

/** What each suite's framework holds. Bundles are named by artifact id; the POM has their versions. */
final class Container {
    private Container() {}

    static Option[] contract() {
        return options(
                exam(),
                core(),
                archives(),
                images(),
                gateway(),
                bundles("cage.profile", "cage.backend." + Run.backend()));
    }

    static Option[] platform() {
        return options(
                exam(),
                bundles("org.osgi.service.log", "org.apache.felix.configadmin", "org.apache.felix.metatype"),
                bundles("org.apache.felix.gogo.runtime", "org.apache.felix.gogo.command"),
                core(),
                archives(),
                images(),
                gateway(),
                bundles("micrometer-commons", "micrometer-core"),
                bundles("cage.profile"),
                bundles("cage.backend.helper", "cage.backend.jnr", "picocli", "cage.shell"));
    }

    private static Option core() {
        return composite(
                bundles("org.osgi.util.function", "org.osgi.util.promise"),
                bundles("org.osgi.service.component", "org.apache.felix.scr"),
                bundles("cage.api", "cage.core"));
    }

    private static Option archives() {
        return bundles(
                "commons-codec", "commons-io", "commons-lang3", "xz", "zstd-jni", "commons-compress", "cage.archive");
    }

    private static Option images() {
        return bundles("gson", "cage.image");
    }

    private static Option gateway() {
        return composite(
                fragments("netty-transport-native-epoll-linux-x86_64", "netty-transport-native-epoll-linux-aarch_64"),
                bundles("netty-common", "netty-buffer", "netty-resolver", "netty-transport"),
                bundles("netty-transport-native-unix-common", "netty-transport-classes-epoll"),
                bundles("netty-codec-base", "netty-codec-dns", "cage.gateway"),
                bundles("bcprov-jdk18on", "cage.gateway.http"));
    }

    /** JUnit, AssertJ and logging come from the class path, so the runner knows the types of what a test throws. */
    private static Option exam() {
        long serviceTimeout = Run.scaled(Duration.ofSeconds(2)).toMillis();
        return composite(
                frameworkStartLevel(START_LEVEL_TEST_BUNDLE),
                // Pax Exam gives the framework three minutes to start, however slow the machine.
                systemTimeout(Run.scaled(Duration.ofMinutes(3)).toMillis()),
                systemProperty("pax.exam.invoker").value("junit"),
                systemProperty("pax.exam.service.timeout").value(Long.toString(serviceTimeout)),
                frameworkProperty("org.osgi.framework.bundle.parent").value("app"),
                bootDelegationPackages("org.junit", "org.junit.*", "org.hamcrest", "org.assertj.*", "ch.qos.logback.*"),
                systemPackages(
                        "org.junit;org.junit.internal;org.junit.internal.requests;org.junit.internal.runners.model",
                        "org.junit.runner;org.junit.runner.notification;org.junit.runners;org.junit.runners.model",
                        "org.slf4j;org.slf4j.event;org.slf4j.helpers;org.slf4j.spi;version=1.7.36"),
                bundles("ops4j-base", "jakarta.inject-api"),
                bundles("pax-swissbox-core", "pax-swissbox-extender", "pax-swissbox-lifecycle", "pax-swissbox-tracker"),
                bundles("pax-exam", "pax-exam-extender-service", "pax-exam-inject", "pax-exam-invoker-junit"));
    }

    private static Option fragments(String... artifactIds) {
        return composite(Stream.of(artifactIds)
                .map(id -> bundle(Run.jar(id).toUri().toString()).noStart())
                .toArray(Option[]::new));
    }

    private static Option bundles(String... artifactIds) {
        return composite(Stream.of(artifactIds)
                .map(id -> bundle(Run.jar(id).toUri().toString()))
                .toArray(Option[]::new));
    }
}
