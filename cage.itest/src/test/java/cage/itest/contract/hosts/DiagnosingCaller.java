package cage.itest.contract.hosts;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Diagnosis;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;

/** Prints what the doctor finds on its host and what becomes of launches there, as lines of {@code KEY=TEXT}. */
public final class DiagnosingCaller {
    private DiagnosingCaller() {}

    public static void main(String[] args) throws Exception {
        Diagnosis diagnosis = Cage.launcher().backend().diagnose();
        System.out.println("usable=" + diagnosis.usable());
        diagnosis.isolation().ifPresent(isolation -> System.out.println("selected=" + isolation));
        for (Diagnosis.Check check : diagnosis.checks()) {
            System.out.println(check.name() + "=" + check.remedy().orElse("ok"));
        }
        launch("launch", SandboxPolicy.defaults());
        launch("launch-without-proc", SandboxPolicy.builder().mountProc(false).build());
        launch("launch-with-tmpfs", SandboxPolicy.builder().tmpfs("/work").build());
        ProcessHandle.current()
                .children()
                .flatMap(child -> child.info().command().stream())
                .filter(program -> program.contains("cage-helper"))
                .forEach(program -> System.out.println("helper=" + program));
    }

    private static void launch(String key, SandboxPolicy policy) throws InterruptedException {
        try {
            RunResult result = Cage.launcher().run(policy, Command.of("echo", "ok"));
            System.out.print(key + "=" + result.stdoutText());
            System.out.println(key + "-had=" + result.outcome().isolation());
        } catch (SandboxException e) {
            System.out.println(key + "=" + e.getClass().getSimpleName() + ": " + e.getMessage());
        }
    }
}
