package cage.shell.view;

import cage.api.Ceiling;
import cage.api.Change;
import cage.api.ChangeStore;
import cage.api.Diagnosis;
import cage.api.Examination;
import cage.api.Finding;
import cage.api.Image;
import cage.api.Isolation;
import cage.api.Limit;
import cage.api.Mount;
import cage.api.Outcome;
import cage.api.RootCache;
import cage.api.RunResult;
import cage.api.SandboxBackend;
import cage.api.SandboxInfo;
import cage.api.Suggestion;
import cage.api.Text;
import cage.api.Units;
import cage.api.Usage;
import cage.shell.dto.BackendDTO;
import cage.shell.dto.CeilingDTO;
import cage.shell.dto.CeilingEntryDTO;
import cage.shell.dto.ChangeDTO;
import cage.shell.dto.ChangeSetDTO;
import cage.shell.dto.CheckDTO;
import cage.shell.dto.ExaminationDTO;
import cage.shell.dto.FindingDTO;
import cage.shell.dto.OutcomeDTO;
import cage.shell.dto.RootDTO;
import cage.shell.dto.SandboxDTO;
import cage.shell.dto.StatsDTO;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Copies the API's values into DTOs. */
public final class Dtos {
    private Dtos() {}

    public static SandboxDTO of(SandboxInfo info) {
        SandboxDTO dto = new SandboxDTO();
        dto.name = info.name();
        dto.pid = boxed(info.pid());
        dto.state = info.state().toString();
        dto.started = info.started().map(Dtos::timestamp).orElse(null);
        dto.processes = boxed(info.processes());
        dto.cpuMillis = info.cpuTime().map(Duration::toMillis).orElse(null);
        dto.memoryBytes = boxed(info.memory());
        dto.backend = info.backend().orElse(null);
        dto.isolation = info.isolation().map(Isolation::name).orElse(null);
        dto.command = info.command();
        dto.commandPid = boxed(info.commandPid());
        dto.policy = info.policy();
        dto.layers = info.layers();
        dto.missingLayers = info.missingLayers();
        dto.callerPid = boxed(info.callerPid());
        dto.callerBundle = info.callerBundle().orElse(null);
        dto.labels = info.labels();
        dto.ended = info.ended().map(Dtos::timestamp).orElse(null);
        dto.outcome = info.outcome().map(outcome -> of(info.name(), outcome)).orElse(null);
        if (dto.cpuMillis == null && dto.outcome != null) {
            dto.cpuMillis = dto.outcome.cpuMillis;
        }
        return dto;
    }

    public static CeilingDTO of(Ceiling ceiling) {
        CeilingDTO dto = new CeilingDTO();
        dto.source = ceiling.source();
        dto.entries = ceiling.entries().stream().map(Dtos::of).toList();
        return dto;
    }

    private static CeilingEntryDTO of(Ceiling.Entry entry) {
        CeilingEntryDTO dto = new CeilingEntryDTO();
        dto.key = entry.key();
        dto.value = entry.key().equals("env") ? entry.value().replaceFirst("(?s)=.*", "=...") : entry.value();
        dto.line = boxed(entry.line());
        return dto;
    }

    public static OutcomeDTO of(String name, Outcome outcome) {
        Usage usage = outcome.usage();
        OutcomeDTO dto = new OutcomeDTO();
        dto.name = name;
        dto.exitCode = boxed(outcome.exitCode());
        dto.signal = boxed(outcome.signal());
        dto.killed = outcome.killed();
        dto.limit = outcome.limit().map(Limit::name).orElse(null);
        dto.outputLost = outcome.outputLost();
        dto.processLimitMet = outcome.processLimitMet();
        dto.isolation = outcome.isolation().name();
        dto.wallMillis = usage.wallTime().toMillis();
        dto.cpuMillis = usage.cpuTime().map(Duration::toMillis).orElse(null);
        dto.cpuSource = usage.cpuTimeSource().map(Object::toString).orElse(null);
        dto.peakMemoryBytes = boxed(usage.peakMemory());
        dto.peakMemorySource = usage.peakMemorySource().map(Object::toString).orElse(null);
        return dto;
    }

    public static ChangeDTO of(Change change) {
        ChangeDTO dto = new ChangeDTO();
        dto.path = change.path();
        dto.kind = change.kind().toString();
        dto.type = change.type().toString();
        dto.linkTarget = change.linkTarget().orElse(null);
        dto.risk = change.risk().map(Object::toString).orElse(null);
        return dto;
    }

    public static ChangeSetDTO of(ChangeStore.Entry entry) {
        ChangeSetDTO dto = new ChangeSetDTO();
        dto.name = entry.name();
        dto.folders = entry.folders().stream().map(Text::path).toList();
        dto.sizeBytes = entry.size();
        dto.started = timestamp(entry.started());
        dto.sandbox = entry.holder().orElse(null);
        return dto;
    }

    public static BackendDTO of(SandboxBackend backend, Diagnosis diagnosis, Optional<String> selected) {
        BackendDTO dto = new BackendDTO();
        dto.name = backend.name();
        dto.selected = selected.equals(Optional.of(dto.name));
        dto.usable = diagnosis.usable();
        dto.isolation = diagnosis.isolation().map(Isolation::name).orElse(null);
        dto.checks = diagnosis.checks().stream().map(Dtos::of).toList();
        return dto;
    }

    public static CheckDTO of(Diagnosis.Check check) {
        CheckDTO dto = new CheckDTO();
        dto.name = check.name();
        dto.ok = check.ok();
        dto.required = check.required();
        dto.detail = check.detail();
        dto.remedy = check.remedy().orElse(null);
        return dto;
    }

    public static ExaminationDTO of(Examination examination) {
        ExaminationDTO dto = new ExaminationDTO();
        Optional<Outcome> outcome = examination.result().map(RunResult::outcome);
        dto.succeeded = examination.succeeded();
        dto.startFailure = examination.startFailure().orElse(null);
        dto.exitCode = outcome.map(ended -> boxed(ended.exitCode())).orElse(null);
        dto.signal = outcome.map(ended -> boxed(ended.signal())).orElse(null);
        dto.findings = examination.findings().stream().map(Dtos::of).toList();
        dto.gaps = examination.gaps();
        dto.options = words(examination.suggestions());
        dto.profile = examination.profile();
        dto.replaced = examination.suggestions().stream()
                .flatMap(suggestion -> suggestion.replaced().stream())
                .map(Mount::target)
                .toList();
        dto.text = examination.toString();
        return dto;
    }

    private static FindingDTO of(Finding finding) {
        FindingDTO dto = new FindingDTO();
        dto.kind = finding.kind().toString();
        dto.subject = finding.subject();
        dto.detail = finding.detail();
        dto.options = words(finding.remedy());
        dto.warning = finding.warning().orElse(null);
        dto.withheld = finding.withheld();
        dto.minor = finding.minor();
        return dto;
    }

    private static List<String> words(List<Suggestion> suggestions) {
        return suggestions.stream()
                .flatMap(suggestion -> Stream.of("--" + suggestion.option(), suggestion.value()))
                .toList();
    }

    public static RootDTO of(RootCache.Entry entry) {
        RootDTO dto = new RootDTO();
        dto.kind = "archive";
        dto.digest = entry.digest();
        dto.source = entry.source();
        dto.folder = entry.folder().toString();
        dto.sizeBytes = entry.size();
        dto.lastUsed = timestamp(entry.lastUsed());
        return dto;
    }

    public static RootDTO of(Image image) {
        RootDTO dto = new RootDTO();
        dto.kind = "image";
        dto.digest = image.digest();
        dto.references = image.references().stream().map(Object::toString).toList();
        dto.source = dto.references.isEmpty() ? "" : dto.references.get(0);
        dto.folder = Text.path(image.folder());
        dto.sizeBytes = image.size();
        dto.lastUsed = timestamp(image.lastUsed());
        return dto;
    }

    public static StatsDTO stats(SandboxInfo info, @Nullable Double cpuPercent) {
        StatsDTO dto = new StatsDTO();
        dto.name = info.name();
        dto.state = info.state().toString();
        dto.cpuPercent = cpuPercent;
        dto.cpuMillis = info.cpuTime().map(Duration::toMillis).orElse(null);
        dto.memoryBytes = boxed(info.memory());
        dto.memoryLimitBytes = memoryLimit(info);
        dto.processes = boxed(info.processes());
        dto.labels = info.labels();
        return dto;
    }

    private static @Nullable Long memoryLimit(SandboxInfo info) {
        List<String> limit = info.policy().getOrDefault(Limit.MEMORY.name(), List.of());
        try {
            return limit.isEmpty() ? null : Units.parseSize(limit.get(0));
        } catch (IllegalArgumentException cut) {
            return null;
        }
    }

    private static String timestamp(Instant instant) {
        return instant.truncatedTo(ChronoUnit.MILLIS).toString();
    }

    private static @Nullable Long boxed(OptionalLong value) {
        return value.isPresent() ? value.getAsLong() : null;
    }

    private static @Nullable Integer boxed(OptionalInt value) {
        return value.isPresent() ? value.getAsInt() : null;
    }
}
