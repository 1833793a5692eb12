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

/** Containers with Docker's default seccomp profile and masked {@code /proc}, where only Landlock isolation works. */
class DefaultContainerTest {
    private static TestImage image;

    @BeforeAll
    static void buildImage(@TempDir Path folder) throws Exception {
        image = new TestImage(folder);
    }

    @TestFactory
    Stream<DynamicTest> landlockMustBeAskedFor() throws IOException {
        RunningContainer container = image.start(new DockerRun(image.dockersProfile()).ordinaryUser());

        return container.closedAfter(container.tests(
                LandlockChecks.class,
                "theDefaultIsRefusedAndNamesAutoFirst",
                "aPolicyCanAskForAuto",
                "theCommandLineCanAskForAuto"));
    }

    /** The pod of docs/hosts.md. */
    @TestFactory
    Stream<DynamicTest> aRestrictedPod() throws IOException {
        RunningContainer container = image.start(restricted().volume("/tmp"));

        return container.closedAfter(
                container.tests(
                        LandlockChecks.class,
                        "theContainerHasNoPrivilege",
                        "sandboxesGetLandlockAndSaySo",
                        "theDoctorsCommandIsContent",
                        "anOperatorReachesTheServicesSandboxes"),
                container.tests(ServiceChecks.class),
                container.tests(ProgramChecks.class),
                container.tests(PidOneChecks.class));
    }

    @TestFactory
    Stream<DynamicTest> onlySharedMemoryIsWritable() throws IOException {
        RunningContainer container = image.start(restricted().readyJnr());

        return container.closedAfter(
                container.tests(
                        LandlockChecks.class,
                        "sandboxesGetLandlockAndSaySo",
                        "aBuiltProgramRunsOnlyFromAVolume",
                        "aFilteredNetworkLeadsOnlyToItsService"),
                container.tests(ServiceChecks.class),
                container.tests(ProgramChecks.class, "pythonRunsAPoolAndAManager", "aJvmRuns"),
                container.tests(PidOneChecks.class));
    }

    @TestFactory
    Stream<DynamicTest> thePrivateFoldersCanBeMovedOffANoexecTmpfs() throws IOException {
        RunningContainer container = image.start(
                restricted().tmpfs("/tmp").readyJnr().volume("/cage").property("cage.system.dir", "/cage"));

        return container.closedAfter(container.tests(ProgramChecks.class, "gccBuildsAProgramThatRuns"));
    }

    @TestFactory
    Stream<DynamicTest> rootWorksWithDockersCapabilities() throws IOException {
        RunningContainer container = image.start(auto());

        return container.closedAfter(
                container.tests(LandlockChecks.class, "sandboxesGetLandlockAndSaySo", "rootsCommandIsAnotherUser"),
                container.tests(ServiceChecks.class),
                container.tests(ProgramChecks.class, "gccBuildsAProgramThatRuns", "pythonRunsAPoolAndAManager"),
                container.tests(PidOneChecks.class));
    }

    @TestFactory
    Stream<DynamicTest> rootWorksWithThreeCapabilities() throws IOException {
        RunningContainer container = image.start(auto().onlyCapabilities("CAP_SETUID", "CAP_SETGID", "CAP_CHOWN"));

        return container.closedAfter(
                container.tests(LandlockChecks.class, "rootsCommandIsAnotherUser"),
                container.tests(ServiceChecks.class, "aNameIsListedAndKilled", "execGetsIn", "memoryIsLimited"),
                container.tests(PidOneChecks.class, "nothingStaysAfterAKill"));
    }

    @TestFactory
    Stream<DynamicTest> rootWithNoCapabilityIsRefused() throws IOException {
        RunningContainer container = image.start(auto().onlyCapabilities());

        return container.closedAfter(container.tests(LandlockChecks.class, "rootIsToldWhatItLacks"));
    }

    @ParameterizedTest
    @CsvSource({"CAP_SETUID, CAP_SETGID", "CAP_SETUID, CAP_CHOWN", "CAP_SETGID, CAP_CHOWN"})
    void rootWithTwoOfThreeCapabilitiesIsRefused(String one, String other) throws IOException {
        try (RunningContainer container = image.start(auto().onlyCapabilities(one, other))) {
            assertThat(container.failureOf(LandlockChecks.class, "rootIsToldWhatItLacks", "helper"))
                    .isEmpty();
        }
    }

    private static DockerRun auto() throws IOException {
        return new DockerRun(image.dockersProfile()).property("cage.isolation", "auto");
    }

    private static DockerRun restricted() throws IOException {
        return auto().ordinaryUser().onlyCapabilities().noNewPrivileges().readOnly();
    }
}
