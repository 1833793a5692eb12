package cage.itest.contract.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.harness.ChildJvm;
import cage.itest.harness.Probes;
import cage.itest.model.ModelBase;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Makes hosts that refuse something around a {@link DiagnosingCaller}, and reads what that finds. */
public abstract class HostsBase extends ModelBase {
    static final String OK = "ok";
    static final String DOCKERS_CAPABILITIES =
            "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+setfcap";
    static final String THEN_JAVA = "; exec \"$@\"";

    /** Returns the remedy of a check that makes the host unusable. */
    static String remedy(Map<String, String> report, String check) {
        assertThat(report).containsEntry("usable", "false").containsKey(check);
        assertThat(report.get("launch"))
                .startsWith("SandboxUnavailableException")
                .endsWith(report.get(check));
        return report.get(check);
    }

    static List<String> refusing(String... things) throws Exception {
        List<String> host = new ArrayList<>();
        for (String what : things) {
            host.addAll(List.of(Probes.compile("refusing").toString(), what));
        }
        return host;
    }

    static List<String> withCapabilities(String set) {
        return List.of(assumeProgram("setpriv").toString(), "--bounding-set=" + set);
    }

    static List<String> java(String... options) {
        return ChildJvm.command(List.of(options), DiagnosingCaller.class);
    }

    final Map<String, String> report(List<String> host, List<String> java) throws Exception {
        List<String> command = new ArrayList<>(host);
        command.addAll(java);
        return spawn(new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT))
                .inputReader()
                .lines()
                .map(line -> line.split("=", 2))
                .collect(Collectors.toMap(line -> line[0], line -> line[1]));
    }
}
