package cage.itest.contract.profiles;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.model.ModelBase;
import org.junit.Test;

/** Profiles as the command line finds, overrides and prints them. */
public class ProfileCommandContract extends ModelBase {
    private static final String FILE = "rw-r--r--";

    @Test
    @NeedsNamespaces("an option replaces a bind that has another name")
    public void aNamedProfileFromWindowsWorksFromAnyFolderAndOptionsOverrideIt() throws Exception {
        write("config/cage/żółw/text", "from the profile\n", FILE);
        write("other/text", "from the option\n", FILE);
        write("config/cage/job.toml", "\uFEFF" + """
                ro = ["żółw:/kept", "żółw:/replaced"]
                hostname = "profile"
                timeout = "1 ms"

                [env]
                KEPT = "猫"
                REPLACED = "profile"
                """.replace("\n", "\r\n"), FILE);

        assertThat(Typed.output(
                        scratch,
                        "LC_ALL=C XDG_CONFIG_HOME=$PWD/config cage run --timeout 30s --profile job --ro other:/replaced"
                                + " --env REPLACED=option sh -c 'cat /kept/text /replaced/text; uname -n;"
                                + " echo $KEPT $REPLACED'"))
                .isEqualTo("from the profile\nfrom the option\nprofile\n猫 option\n");
    }

    @Test
    public void aProfilesIsolationCountsIsOverriddenAndComesBackFromInspect() throws Exception {
        String name = uniqueName();
        write("config/in/text", "shown\n", FILE);
        write("config/job.toml", "isolation = 'landlock'\nro = ['in']\n", FILE);
        closing(() -> launcher.directory().kill(name));
        String show = " --report /dev/stdout cat $PWD/config/in/text";

        Typed.output(
                scratch,
                "cage run --detach --profile config/job.toml --name " + name + " sleep 60 && cage inspect --toml "
                        + name + " > copy.toml");

        assertThat(Typed.output(
                        scratch,
                        "CAGE_JAVA_OPTS=\"$CAGE_JAVA_OPTS -Dcage.isolation=namespaces\" cage run --profile copy.toml"
                                + show))
                .startsWith("shown\n")
                .contains("\"isolation\": \"landlock\"");
        assertThat(Typed.output(scratch, "cage run --profile copy.toml --isolation namespaces" + show))
                .startsWith("shown\n")
                .contains("\"isolation\": \"namespaces\"");
    }

    @Test
    public void aProfilesLimitHolds() throws Exception {
        assertThat(Typed.run(scratch, "echo \"timeout = '100ms'\" | cage run --profile /dev/stdin sleep 30")
                        .status())
                .isEqualTo(124);
    }

    @Test
    public void aMisspeltProfileRunsNothing() throws Exception {
        write("job.toml", "rw = '.:/d'\ntimout = '1s'\n", FILE);

        assertThat(Typed.run(scratch, "cage run --profile job.toml touch /d/ran"))
                .isEqualTo(new Result(
                        125,
                        "",
                        "cage: profile " + scratch + "/job.toml, line 2: unknown key \"timout\";"
                                + " the nearest known key is \"timeout\"\n"));
        assertThat(scratch.resolve("ran")).doesNotExist();
    }

    @Test
    @NeedsNamespaces("it has another user, and a bind under another name")
    public void whatInspectPrintsStartsTheSameSandboxAgain() throws Exception {
        String name = uniqueName();
        write("a:b \"c\"/text", "mounted\n", FILE);
        closing(() -> launcher.directory().kill(name));

        String profile = Typed.output(
                scratch,
                "cage run --detach --name " + name + " --ro 'a\\:b \"c\":/in' --env TOKEN=s3cret --user 7"
                        + " --memory 1.5G sleep 60 > /dev/null && cage inspect --toml " + name);
        write("elsewhere/copy.toml", profile, FILE);

        assertThat(profile).contains("memory = \"1536M\"").doesNotContain("s3cret");
        assertThat(Typed.output(
                        scratch,
                        "TOKEN=mine cage run --profile elsewhere/copy.toml sh -c 'cat /in/text; id -u; echo $TOKEN'"))
                .isEqualTo("mounted\n7\nmine\n");
    }
}
