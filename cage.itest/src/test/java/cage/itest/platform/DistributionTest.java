package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.PolicyOption;
import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.PlatformBase;
import cage.itest.harness.Run;
import java.nio.file.Files;
import java.util.List;
import org.junit.Test;

/** {@code bin/cage} and what ships beside it. */
public class DistributionTest extends PlatformBase {
    @Test
    public void itRunsThroughALinkFromAnyFolderInAnyLocale() throws Exception {
        String line = "cp -R " + Run.distribution() + " 'żółw a' && ln -s 'żółw a/bin/cage' link && cd / && LC_ALL=C "
                + scratch + "/link run sh -c 'echo $$'";

        assertThat(Typed.output(scratch, line)).isEqualTo("2\n");
    }

    @Test
    public void itNeedsNoTemporaryFolder() throws Exception {
        assumeProgram("zstd");
        Typed.output(
                scratch,
                "mkdir -p root/bin && cp " + assumeProgram("busybox")
                        + " root/bin && tar -C root --zstd -cf root.tar.zst .");
        String cage = "XDG_CACHE_HOME=$PWD/cache CAGE_JAVA_OPTS=-Djava.io.tmpdir=/usr cage ";

        assertThat(Typed.output(scratch, cage + "run --backend helper echo a")).isEqualTo("a\n");
        assertThat(Typed.output(scratch, cage + "run --backend jnr --rootfs root.tar.zst busybox echo b"))
                .isEqualTo("b\n");
        assertThat(Typed.output(scratch, cage + "shell -c 'cage:run --backend jnr echo c'"))
                .isEqualTo("c\n");
        assertThat(Typed.output(scratch, cage + "cache --clear")).contains("root.tar.zst");
        assertThat(Typed.output(scratch, cage + "cache --json")).isEqualTo("[]\n");
    }

    @Test
    public void theJvmsLocaleAndFilesDoNotReachTheCommand() throws Exception {
        assertThat(Typed.output(scratch, "cage run --keep-env LC_ALL sh -c 'echo ${LC_ALL-unset}; wc -c' <&-"))
                .isEqualTo("unset\n0\n");
    }

    @Test
    public void anArgumentThatIsNotUtf8IsRefused() throws Exception {
        Result result = Typed.run(scratch, "cage run echo \"$(printf 'caf\\351')\"");

        assertThat(result.status()).isEqualTo(125);
        assertThat(result.stderr()).contains("argument 3 is not UTF-8");
    }

    @Test
    public void aMissingJavaIsCagesFailure() throws Exception {
        Result result = Typed.run(scratch, "JAVA_HOME=/absent cage ps");

        assertThat(result.status()).isEqualTo(125);
        assertThat(result.stderr()).contains("/absent/bin/java");
    }

    @Test
    public void logbackIsLoadedOnlyWhenAskedForAndSeesNoValues() throws Exception {
        String run = "CAGE_JAVA_OPTS=-Xlog:class+load:classes cage run --env K=hidden echo out";

        Typed.output(scratch, run);
        assertThat(Files.readString(scratch.resolve("classes"))).doesNotContain("logback");

        Result logged = Typed.run(scratch, "CAGE_LOG=debug " + run);
        assertThat(Files.readString(scratch.resolve("classes"))).contains("logback");
        assertThat(logged.stdout()).isEqualTo("out\n");
        assertThat(logged.stderr()).containsPattern("DEBUG|INFO").doesNotContain("hidden");
    }

    @Test
    public void classDataIsUsedOnceMadeAndABrokenArchiveIsPassedOver() throws Exception {
        String run = "CAGE_JAVA_OPTS=-Xlog:class+load:classes copy/bin/cage run echo out";
        Typed.output(scratch, "cp -R " + Run.distribution() + " copy && copy/bin/cage-prime");

        assertThat(Typed.output(scratch, run)).isEqualTo("out\n");
        assertThat(Files.readString(scratch.resolve("classes"))).contains("cage.cli.Main source: shared objects file");

        Typed.output(scratch, "cd copy/lib/cli/primed && rm -f classes.jsa && echo junk > classes.jsa");
        assertThat(Typed.output(scratch, run)).isEqualTo("out\n");
    }

    @Test
    public void aSandboxsProfileLoadsAgain() throws Exception {
        String name = uniqueName();
        closing(() -> Typed.run(scratch, "cage kill " + name));
        Typed.output(scratch, "cage run --detach --idle --hostname box --ro .:/in --env K=hidden --name " + name);

        Typed.output(scratch, "cage inspect --toml " + name + " > p.toml");

        assertThat(scratch.resolve("p.toml")).content().doesNotContain("hidden");
        assertThat(Typed.output(scratch, "cage run --profile p.toml sh -c 'uname -n; ls /in'"))
                .isEqualTo("box\np.toml\n");
        assertThat(Typed.output(scratch, "cage run --profile p.toml --tmpfs /in ls /in"))
                .isEmpty();
    }

    @Test
    public void theDoctorFindsBothBackendsUsable() throws Exception {
        assertThat(Typed.output(scratch, "cage doctor"))
                .containsPattern("(?s)backend helper[^\n]*: usable.*backend jnr[^\n]*: usable");
    }

    @Test
    public void bashCompletesCommandsOptionsValuesAndNames() throws Exception {
        String name = uniqueName();
        closing(() -> Typed.run(scratch, "cage kill " + name));
        Typed.output(scratch, "touch input; cage run --detach --idle --name " + name);

        assertThat(completions("ins")).containsExactly("inspect");
        assertThat(completions("help ins")).containsExactly("inspect");
        assertThat(completions("run --env A = b --cpu")).containsExactlyInAnyOrder("--cpus", "--cpu-time");
        assertThat(completions("run --network h")).containsExactly("host");
        assertThat(completions("run --ro inp")).containsExactly("input");
        assertThat(completions("run ls --cpu")).isEmpty();
        assertThat(completions("kill other " + name.substring(0, 14))).containsExactly(name);
        assertThat(completions("exec " + name + " whoam")).contains("whoami");
    }

    @Test
    public void theManPageHasEveryPolicyOption() throws Exception {
        String page = Files.readString(Run.distribution().resolve("share/man/man1/cage.1"))
                .replace("\\-", "-");

        assertThat(page)
                .contains(PolicyOption.all().stream()
                        .map(option -> "--" + option + "\\fR")
                        .toList());
    }

    private List<String> completions(String words) throws Exception {
        String script = ". " + Run.distribution() + "/share/bash-completion/completions/cage; COMP_WORDS=(cage " + words
                + "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _cage cage ${COMP_WORDS[-1]}; printf \"%s\\n\" ${COMPREPLY[@]}";
        return Typed.output(scratch, "bash -c '" + script + "'").strip().lines().toList();
    }
}
