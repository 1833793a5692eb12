#include "meter/memory.h"

#include "landlock/census.h"
#include "meter/budget.h"
#include "meter/disk.h"
#include "supervise/job.h"

enum {
    KIB = 1024,
    BYTES_PER_INODE = 1024,
    FREE_DESCRIPTORS = 4096,
    BYTES_PER_DESCRIPTOR = 4096,
    BYTES_PER_MESSAGE = 64, /* and per semaphore */
    LARGE_PART = 32         /* of the limit */
};

struct tally {
    uint32_t processes;
    uint64_t anonymous, page_tables, shared; /* a page that several processes map is in these once for each */
    uint64_t descriptors, faults;
};

/* The blocks of /proc are pages. */
static uint64_t page_size(const struct sandbox *box)
{
    struct statfs proc = { 0 };
    sys(fstatfs, box->host_proc, &proc);
    return proc.block_size;
}

void open_memory_meter(struct sandbox *box)
{
    struct meter *meter = &box->meter;
    meter->gauge.limit = box->plan.limits.memory;
    /* With huge pages a program's size would depend on how many the host has free, and a fault would be no measure. */
    must(sys(prctl, PR_SET_THP_DISABLE, 1, 0, 0, 0), STEP_RESOURCES);
    meter->tmpfs = must_allocate(box->plan.mounts.count * sizeof(int));
    /* All memfds but those of huge pages live on one internal tmpfs. */
    struct statx status;
    int memfd = must(sys(memfd_create, "probe", MFD_CLOEXEC), STEP_RESOURCES);
    must(status_at(memfd, "", 0, &status), STEP_RESOURCES);
    open_hoard(&meter->hoard, &status);
    meter->page_size = page_size(box);
    release(&memfd);
}

void open_command_gauge(struct sandbox *box, struct gauge *gauge, uint64_t limit, uint64_t mark, int input)
{
    *gauge = (struct gauge){ .limit = limit, .mark = mark };
    open_scratch(&gauge->scratch, input);
    box->meter.page_size = page_size(box);
}

/* Descriptors take kernel memory, and each costs a sample time. Charging for many puts a bound on both. */
static uint64_t descriptor_bytes(const struct tally *tally)
{
    return (tally->descriptors - MIN(tally->descriptors, FREE_DESCRIPTORS)) * BYTES_PER_DESCRIPTOR;
}

static void tally_descriptors(struct sandbox *box, struct gauge *gauge, struct tally *tally, int thread)
{
    struct listing fds = { .fd = open_at(thread, "fd", O_RDONLY | O_DIRECTORY) };
    for (const char *name; descriptor_bytes(tally) <= gauge->limit && (name = next_name(&fds));) {
        struct statx file;
        tally->descriptors++;
        if (status_at(fds.fd, name, 0, &file) < 0)
            continue;
        if (gauge->mark)
            note_scratch_file(&gauge->scratch, fds.fd, name, &file);
        else if (file.device == box->meter.hoard.device)
            note_open_memfd(&box->meter.hoard, fds.fd, name, file.inode);
        else if (is_type(&file, S_IFSOCK))
            note_open_socket(box, file.inode);
    }
    release(&fds.fd);
}

/* Returns the folder of the thread whose figures were taken. */
static int tally_status(struct gauge *gauge, struct tally *tally, int process)
{
    char status[STATUS_SIZE];
    int thread = open_live_thread(process, "status", "VmSize:", status, sizeof status);
    uint64_t shared = keyed_number(status, "RssShmem:") * KIB, files = keyed_number(status, "RssFile:") * KIB;
    tally->processes++;
    tally->anonymous += (keyed_number(status, "RssAnon:") + keyed_number(status, "VmSwap:")) * KIB;
    tally->page_tables += keyed_number(status, "VmPTE:") * KIB;
    tally->shared += shared;
    gauge->most_mapped = MAX(gauge->most_mapped, files + shared);
    return thread;
}

static void tally_process(struct sandbox *box, struct gauge *gauge, struct tally *tally, int process)
{
    int thread = tally_status(gauge, tally, process);
    tally_descriptors(box, gauge, tally, thread);
    release(&thread);
    if (box->meter.hoard.files.count > 0) {
        char stat[STAT_SIZE];
        read_text(process, "stat", stat, sizeof stat);
        tally->faults += stat_field(stat, STAT_MINOR_FAULTS) + stat_field(stat, STAT_CHILDRENS_MINOR_FAULTS);
    }
}

/* Counts each page once, which costs a walk of the page tables. */
static void tally_shares(const struct sandbox *box, const struct gauge *gauge, struct tally *tally)
{
    tally->anonymous = tally->shared = 0;
    struct members members;
    for (open_marked(&members, box, gauge->mark); next_member(&members);) {
        if (box->isolation->supervised ? borrows_memory(box, members.pid) : borrows_parents_memory(&members))
            continue;
        char text[STATUS_SIZE];
        int thread = open_live_thread(members.folder, "smaps_rollup", "Rss:", text, sizeof text);
        /* A process that cannot be looked into, such as one that runs an unreadable program, counts in full. */
        bool exact = text[0];
        if (!exact)
            read_text(thread, "status", text, sizeof text);
        tally->anonymous += keyed_number(text, exact ? "Pss_Anon:" : "RssAnon:") * KIB;
        tally->anonymous += keyed_number(text, exact ? "SwapPss:" : "VmSwap:") * KIB;
        tally->shared += keyed_number(text, exact ? "Pss_Shmem:" : "RssShmem:") * KIB;
        release(&thread);
    }
}

static uint64_t bytes_in_private_folder(const struct sandbox *box)
{
    struct statfs filesystem;
    return sys(fstatfs, box->layers, &filesystem) == 0 && filesystem.type == TMPFS_MAGIC ? bytes_in_layers(box) : 0;
}

/* Each call for System V fails only on a kernel without it. Without namespaces, its objects are all the host's. */
static uint64_t bytes_in_files(const struct sandbox *box, uint64_t *inodes)
{
    if (box->isolation->supervised)
        return bytes_in_private_folder(box);
    const struct meter *meter = &box->meter;
    struct shm_info segments = { 0 };
    sys(shmctl, 0, SHM_INFO, &segments);
    uint64_t bytes = (segments.resident + segments.swapped) * meter->page_size;
    for (size_t i = 0; i < meter->tmpfs_count; i++) {
        struct statfs tmpfs;
        if (sys(fstatfs, meter->tmpfs[i], &tmpfs) == 0) {
            bytes += (tmpfs.blocks - tmpfs.blocks_free) * tmpfs.block_size;
            *inodes += tmpfs.files - tmpfs.files_free;
        }
    }
    return bytes;
}

static uint64_t bytes_in_messages(const struct sandbox *box)
{
    if (box->isolation->supervised)
        return 0;
    struct msginfo queues = { 0 };
    struct seminfo sets = { 0 };
    sys(msgctl, 0, MSG_INFO, &queues);
    sys(semctl, 0, 0, SEM_INFO, &sets);
    return queues.bytes + ((uint64_t)queues.messages + sets.semaphores) * BYTES_PER_MESSAGE;
}

/* What lies outside the processes. */
struct holdings {
    uint64_t files, kernel;
};

static struct holdings holdings_of_sandbox(struct sandbox *box, const struct tally *tally)
{
    struct meter *meter = &box->meter;
    uint64_t inodes = 0, sockets = bytes_in_sockets(box);
    uint64_t files = bytes_in_files(box, &inodes) + settle_hoard(box, !meter->tracer.active && tally->shared > 0);
    files += bytes_in_mappings(&meter->hoard.growth, meter->hoard.mapped, files, tally->faults * meter->page_size);
    return (struct holdings){ files, inodes * BYTES_PER_INODE + bytes_in_messages(box) + sockets };
}

/* Mapped shared memory is part of what is in files, so the larger of the two counts. */
static uint64_t add_up(const struct sandbox *box, const struct gauge *gauge, const struct tally *tally,
                       struct holdings held)
{
    uint64_t input = gauge->mark ? gauge->scratch.input_bytes : box->meter.hoard.largest_input;
    uint64_t shared = tally->shared - MIN(tally->shared, input);
    return tally->anonymous + tally->page_tables + descriptor_bytes(tally) + MAX(shared, held.files) + held.kernel;
}

/* A figure up to `rough` may count a shared page once for each process. */
static uint64_t measure(struct sandbox *box, struct gauge *gauge, struct tally *tally, uint64_t rough)
{
    *tally = (struct tally){ .faults = box->meter.tracer.ended_faults };
    if (!gauge->mark)
        begin_hoard_pass(&box->meter.hoard);
    struct members members;
    for (open_marked(&members, box, gauge->mark); next_member(&members);)
        tally_process(box, gauge, tally, members.folder);

    struct holdings held =
        gauge->mark ? (struct holdings){ settle_scratch(&gauge->scratch), 0 } : holdings_of_sandbox(box, tally);
    if (tally->processes > 1 && add_up(box, gauge, tally, held) > rough)
        tally_shares(box, gauge, tally);
    return add_up(box, gauge, tally, held);
}

uint64_t sample_memory(struct sandbox *box, struct gauge *gauge)
{
    struct tally tally;
    uint64_t bytes = measure(box, gauge, &tally, gauge->peak);
    /* A process that exits during a sample leaves its share of pages to others too, so one sample convicts nobody. */
    if (bytes > gauge->limit && tally.processes > 1) {
        pause_for(MILLISECOND);
        bytes = measure(box, gauge, &tally, gauge->peak);
    }
    gauge->peak = MAX(gauge->peak, bytes);
    return bytes;
}

uint64_t present_memory(struct sandbox *box)
{
    struct tally tally;
    return measure(box, &box->meter.gauge, &tally, 0);
}

static bool is_command(const struct sandbox *box, int pid)
{
    for (const struct job *job = box->main; job; job = job->next)
        if (job->pid == pid && is_alive(job))
            return true;
    return false;
}

static uint64_t bytes_in_process(struct sandbox *box, struct gauge *gauge, int pid)
{
    struct tally own = { 0 };
    int process = open_member(box, pid), thread = tally_status(gauge, &own, process);
    release(&thread);
    release(&process);
    return add_up(box, gauge, &own, (struct holdings){ 0 });
}

static void look_at_mapped_files(struct sandbox *box, struct gauge *gauge, int pid)
{
    bytes_in_process(box, gauge, pid);
}

static void look_at_memory(struct sandbox *box, struct gauge *gauge, int pid)
{
    /* The process waits meanwhile. So a whole sample is for a large one, and takes at most a fifth of the time. */
    uint64_t bytes = bytes_in_process(box, gauge, pid), start = now();
    bool matters = bytes >= gauge->limit / LARGE_PART || is_command(box, pid);
    if (bytes > gauge->limit || (matters && start >= gauge->next_look)) {
        sample_memory(box, gauge);
        gauge->next_look = start + 5 * (now() - start);
    }
}

static void for_each_gauge(struct sandbox *box, int pid, void (*look)(struct sandbox *, struct gauge *, int))
{
    struct budget *budget = budget_of(box, pid);
    if (budget && budget->gauge.limit)
        look(box, &budget->gauge, pid);
    if (samples_memory(box))
        look(box, &box->meter.gauge, pid);
}

void note_mapped_files(struct sandbox *box, int pid)
{
    for_each_gauge(box, pid, look_at_mapped_files);
}

void look_before_release(struct sandbox *box, int pid)
{
    if (!box->ended)
        for_each_gauge(box, pid, look_at_memory);
}

void note_high_water(const struct sandbox *box, struct gauge *gauge, const struct rusage *ended)
{
    /* The mark includes mapped files, which do not count. Each page of a process's own has cost it a fault. */
    if (!gauge->limit)
        return;
    uint64_t mark = ended->max_rss_kib * KIB, faulted = ended->minor_faults * box->meter.page_size;
    uint64_t own = MIN(mark - MIN(mark, gauge->most_mapped), faulted);
    gauge->peak = MAX(gauge->peak, own);
}
