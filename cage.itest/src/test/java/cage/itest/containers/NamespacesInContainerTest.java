package cage.itest.containers;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The settings that docs/hosts.md gives for namespaces in a container. */
class NamespacesInContainerTest {
    private static TestImage image;

    @BeforeAll
    static void buildImage(@TempDir Path folder) throws Exception {
        image = new TestImage(folder);
    }

    @TestFactory
    Stream<DynamicTest> anOrdinaryUserNeedsNoCapability() throws IOException {
        RunningContainer container = image.start(recommended()
                .ordinaryUser()
                .onlyCapabilities()
                .noNewPrivileges()
                .readOnly()
                .readyJnr()
                .property("cage.layer.dir", Tenant.DATA + "/layers"));

        return container.closedAfter(
                container.tests(
                        NamespaceChecks.class, "everyKindOfSandboxStarts", "theDoctorIsContent", "copyOnWriteWorks"),
                container.tests(ServiceChecks.class),
                container.tests(ProgramChecks.class, "pythonRunsAPoolAndAManager", "gccBuildsAProgramThatRuns"),
                container.tests(PidOneChecks.class));
    }

    @TestFactory
    Stream<DynamicTest> aPodCanHaveAUserNamespaceOfItsOwn() throws IOException {
        RunningContainer container = image.start(recommended()
                .userNamespace()
                .ordinaryUser()
                .onlyCapabilities()
                .noNewPrivileges()
                .readOnly()
                .volume("/tmp"));

        return container.closedAfter(
                container.tests(NamespaceChecks.class, "everyKindOfSandboxStarts", "theDoctorIsContent"),
                container.tests(ServiceChecks.class, "execGetsIn", "memoryIsLimited"));
    }

    @TestFactory
    Stream<DynamicTest> rootWorksWithDockersCapabilities() throws IOException {
        RunningContainer container = image.start(recommended().property("cage.layer.dir", Tenant.DATA + "/layers"));

        return container.closedAfter(
                container.tests(
                        NamespaceChecks.class, "everyKindOfSandboxStarts", "theDoctorIsContent", "copyOnWriteWorks"),
                container.tests(ServiceChecks.class),
                container.tests(PidOneChecks.class));
    }

    @TestFactory
    Stream<DynamicTest> rootWorksWithThreeCapabilities() throws IOException {
        RunningContainer container =
                image.start(recommended().onlyCapabilities("CAP_SETUID", "CAP_SETGID", "CAP_SETFCAP"));

        return container.closedAfter(
                container.tests(NamespaceChecks.class, "everyKindOfSandboxStarts"),
                container.tests(ServiceChecks.class, "aNameIsListedAndKilled", "execGetsIn", "memoryIsLimited"),
                container.tests(PidOneChecks.class, "nothingStaysAfterAKill"));
    }

    @ParameterizedTest
    @CsvSource({"CAP_SETUID, CAP_SETGID", "CAP_SETUID, CAP_SETFCAP", "CAP_SETGID, CAP_SETFCAP"})
    void rootWithTwoOfThemIsRefused(String one, String other) throws IOException {
        try (RunningContainer container = image.start(recommended().onlyCapabilities(one, other))) {
            assertThat(container.failureOf(NamespaceChecks.class, "rootIsToldWhatItLacks", "helper"))
                    .isEmpty();
        }
    }

    @TestFactory
    Stream<DynamicTest> aMaskedProcNeedsNoProc() throws IOException {
        RunningContainer container = image.start(new DockerRun(TestImage.shippedProfile()).ordinaryUser());

        return container.closedAfter(container.tests(NamespaceChecks.class, "onlyNoProcStarts"));
    }

    @TestFactory
    Stream<DynamicTest> withAMaskedProcAutoDecidesByThePolicy() throws IOException {
        RunningContainer container = image.start(
                new DockerRun(TestImage.shippedProfile()).ordinaryUser().property("cage.isolation", "auto"));

        return container.closedAfter(
                container.tests(LandlockChecks.class, "onlyNoProcGetsNamespaces"),
                container.tests(ServiceChecks.class, "execGetsIn", "aTerminalHasItsSize"));
    }

    @TestFactory
    Stream<DynamicTest> noProfileServesTooAndLayersNeedAVolume() throws IOException {
        RunningContainer container =
                image.start(recommended().seccompUnconfined().ordinaryUser());

        return container.closedAfter(
                container.tests(NamespaceChecks.class, "everyKindOfSandboxStarts", "copyOnWriteIsRefused"));
    }

    private static DockerRun recommended() throws IOException {
        return new DockerRun(TestImage.shippedProfile()).systemPathsUnconfined();
    }
}
