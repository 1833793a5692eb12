package cage.itest.contract.copyonwrite;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import java.lang.ref.Reference;
import java.util.List;

/** A JVM that works in the workspace {@code work} on a folder. Each further argument is {@code WHAT:ARGUMENT}. */
public final class WorkspaceAgent {
    private WorkspaceAgent() {}

    public static void main(String[] arguments) throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder()
                .copyOnWrite(arguments[0], "/w")
                .directory("/w")
                .keepChanges("work")
                .stopWithCaller(true)
                .build();
        SandboxProcess sandbox = null;
        for (String order : List.of(arguments).subList(1, arguments.length)) {
            String[] words = order.split(":", 2);
            switch (words[0]) {
                case "open" -> sandbox = Cage.launcher().open(policy);
                case "step" ->
                    System.out.print(
                            sandbox.run(Command.of("sh", "-ec", words[1])).stdoutText());
                case "host" ->
                    new ProcessBuilder("sh", "-ec", words[1])
                            .inheritIO()
                            .start()
                            .waitFor();
                case "checkpoint" -> Cage.changeStore().open("work").checkpoint(words[1]);
                case "rollback" -> Cage.changeStore().open("work").rollback(words[1]);
                case "discard" ->
                    Cage.changeStore()
                            .open("work")
                            .discard(change -> change.path().matches(words[1]));
                default -> throw new IllegalArgumentException(order);
            }
        }
        System.out.println("done");
        Reference.reachabilityFence(sandbox);
    }
}
