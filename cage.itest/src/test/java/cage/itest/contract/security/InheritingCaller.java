package cage.itest.contract.security;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxPolicy;
import java.util.List;

/** Runs a probe on its own three streams, once for each action. Arguments: shared|new-session PROBE ACTION... */
public final class InheritingCaller {
    private InheritingCaller() {}

    public static void main(String[] args) throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder()
                .newSession(args[0].equals("new-session"))
                .readOnly(args[1])
                .build();
        for (String action : List.of(args).subList(2, args.length)) {
            Cage.launcher()
                    .run(
                            policy,
                            Command.builder(args[1], action).inheritStreams().build());
        }
    }
}
