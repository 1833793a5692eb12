/*
 * What Java and the C programs say to each other. cage.core.wire.impl has the same numbers, and a test compares them.
 *
 * A frame is a 32-bit type, a 32-bit length and that many bytes of fields. Numbers are little-endian, 32 or 64 bits
 * wide. A string of bytes is its 32-bit length, the bytes and a NUL. A list is its 32-bit count and the items.
 */
#pragma once

enum {
    PROTOCOL_MAGIC = 0x65676163,
    /* A plan goes only to the stage of the same build, so its fields can change freely. */
    PLAN_VERSION = 2,
    /* All other frames may pass between releases, since a detached sandbox outlives an upgrade. */
    MESSAGE_VERSION = 1,
    /* Of FRAME_ORIGIN and FRAME_FATE, which are stored. It changes only if more happens than a field added at an end.
     */
    RECORD_VERSION = 1,
    FRAME_HEADER = 8,
    LARGEST_FRAME = 16 << 20,
    RESOURCE_SOFT_AT_MOST = 256 /* added to a resource: only its soft limit is lowered */
};

/* The stage starts with the command's streams as 0, 1 and 2, where it has them, and with the first two of these. */
enum {
    CHANNEL_FD = 3,
    CALLER_FD = 4,
    DOOR_FD = 5
};

enum frame {
    /* From the caller. */
    FRAME_PLAN = 1,
    FRAME_INPUT,
    FRAME_COMMAND,
    FRAME_SIGNAL,
    FRAME_UNTIE,
    FRAME_RESIZE,
    /* To the caller. */
    FRAME_ANCHOR, /* the pid and start time of the init, and of the last of the sandbox to exit */
    FRAME_READY,
    FRAME_STARTED,
    FRAME_FAILED,
    FRAME_OUTPUT,
    FRAME_ENDED,
    /* To whoever connects to the info socket. */
    FRAME_INFO,
    /* To the caller, and its answer. In between, a process that is to get a handle waits to be looked up. */
    FRAME_FORKED,
    FRAME_PROCEED,
    /* To the caller of an observed launch. */
    FRAME_OBSERVED,
    /* To a stage, in place of a plan: the pid and start time of an init to pass its descriptors to, and whether that
       has a warden. */
    FRAME_ENTER,
    /* To the caller, for a filtered network: the descriptor that leads to the hatch. */
    FRAME_HATCH,
    /* From a caller that is about to let go, and back once the init keeps a record: see supervise/record.h. */
    FRAME_RECORD,
    /* To waiters and into a record: the magic, the version, the features, the start, the boot id, the description. */
    FRAME_ORIGIN,
    /* Likewise: the time of the end, and the fields of FRAME_ENDED. */
    FRAME_FATE,
};

/* What a gateway asks for at the hatch. */
enum hatch_request {
    HATCH_STREAM,
    HATCH_STREAM6,
    HATCH_DATAGRAM,
    HATCH_REFUSALS, /* a socket that reads the IP header and the ports of each refusal of a connection to the range */
    HATCH_CONNECTIONS, /* none, but from then on the far end of each connection, unasked */
};

/* FRAME_OBSERVED starts with one of these. */
enum observed {
    OBSERVED_START, /* the init could trace the command */
    OBSERVED_CALL,  /* its number, its errno, six arguments, and for two operands a number and a string */
    OBSERVED_DEATH, /* the signal that ended a process */
    OBSERVED_LOSS,  /* the caller read too slowly */
};

/*
 * An observed plan has a bit for each errno to report, and then two operands for each call. An operand is a byte: one
 * of these, plus the index of its argument.
 */
enum operand {
    OPERAND_NONE = 0,
    OPERAND_PATH = 8,
    OPERAND_PATH_AT = 16, /* the argument before it is the folder at which it starts */
    OPERAND_DESCRIPTOR = 24,
    OPERAND_ADDRESS = 32,     /* its size follows. The call is reported whatever its result. */
    OPERAND_QUERY = 40,       /* bytes and their size, which are reported if they go to a name server */
    OPERAND_MESSAGE = 48,     /* the same in a msghdr */
    OPERAND_OPEN_FLAGS = 56,  /* without O_CREAT, the call makes nothing */
    OPERAND_MADE = 64,        /* added for a path that the call makes, which is reported when it succeeds too */
    OPERAND_KEEPS_LINK = 128, /* added for a path whose last name is not followed */
    OPERAND_INDEX = 7,
    OPERAND_KIND = 56,
    OBSERVED_ERRORS = 128
};

/*
 * Without namespaces, a plan has four bytes for each call: one of these, two operands, and the index of the argument
 * with its flags, or 0. The operand of a call that names a process is just the index of that argument.
 */
enum service {
    SERVICE_NONE,
    SERVICE_PATHS,
    SERVICE_READ_LINK,
    SERVICE_ACCESS,
    SERVICE_STAT,
    SERVICE_REMOVE,
    SERVICE_OPEN,
    /* The new values follow the operand. */
    SERVICE_CHMOD,
    SERVICE_CHOWN,
    SERVICE_UTIME,
    SERVICE_UTIMES,
    SERVICE_UTIMENS,
    SERVICE_TRUNCATE,
    SERVICE_SOCKET,
    SERVICE_ADDRESS,
    SERVICE_LISTEN,
    SERVICE_FORK,
    SERVICE_VFORK,
    SERVICE_KILL,
    SERVICE_SIGNAL,
    SERVICE_OTHER_PROCESS,
    SERVICE_QUESTION,
    SERVICE_CLOCK,
    SERVICE_GROUP,
    SERVICE_UNAME,
    SERVICE_SYSINFO,
};

/* FRAME_FAILED has a step, an errno, an index and two strings. Java writes the message. */
enum step {
    STEP_PROTOCOL,
    STEP_SPAWN,
    STEP_ENTER,
    STEP_RESOURCES,
    STEP_HOST_PROC,
    STEP_USER_NAMESPACE,
    STEP_ID_MAP,
    STEP_NAMESPACES,
    STEP_NETWORK,
    STEP_HOSTNAME,
    STEP_CGROUP,
    STEP_CGROUP_LIMIT,
    STEP_CGROUP_JOIN,
    STEP_LAYER,
    STEP_ROOT,
    STEP_MOUNT_SOURCE,
    STEP_MOUNT_POINT,
    STEP_MOUNT_POINT_MISSING,
    STEP_MOUNT,
    STEP_MOUNT_UNWRITABLE,
    STEP_PIVOT,
    STEP_PRIVILEGES,
    STEP_LANDLOCK,
    STEP_SECCOMP,
    STEP_NAME,
    STEP_STREAM,
    STEP_TERMINAL,
    STEP_FORK,
    STEP_SESSION,
    STEP_RESOURCE_LIMIT,
    STEP_DIRECTORY,
    STEP_LOOKUP,
    STEP_EXEC,
    STEP_INTERPRETER,
    STEP_LOADER,
    STEP_FOREIGN_PROGRAM,
    STEP_PROCESS_LIMIT,
    STEP_MOUNT_SEARCH,
    STEP_LANDLOCK_ABI,
    STEP_TRACE,
    STEP_PRIVATE_FOLDER,
    STEP_MOUNT_PASSAGE,
    STEP_HATCH,
    STEP_COMMAND_LIMITS,
    STEP_COVER,
    STEP_COVER_WATCH,
    STEP_PLACEHOLDER,
    STEP_CPUS,
};

enum plan_flag {
    PLAN_PID_NAMESPACE = 1,
    PLAN_OWN_NETWORK = 2,
    PLAN_NEW_SESSION = 4,
    PLAN_ROOT_CALLER = 8,
    PLAN_ANNOUNCE_READY = 16,
    PLAN_LIMIT_CONNECT = 32,
    PLAN_LIMIT_BIND = 64,
    PLAN_MAY_SHARE_GROUP = 128, /* the filter is fit for a command in the caller's process group */
    PLAN_DEBUGGERS = 256,       /* commands may trace, and a process has only one tracer */
    PLAN_LANDLOCK = 512,
    PLAN_SWEEP = 1024, /* the stage looks for private folders that were left behind */
    PLAN_WORKSPACE = 2048,
    PLAN_COVERS = 4096, /* it has hidden or protected paths */
    PLAN_FAKE_ROOT = 8192,
};

enum mount_kind {
    MOUNT_BIND,
    MOUNT_OVERLAY,
    MOUNT_TMPFS,
    MOUNT_PROC,
    MOUNT_DEVPTS,
    MOUNT_SYMLINK,
    MOUNT_FILE,
    MOUNT_SCRATCH, /* a tmpfs that starts out showing the source */
    MOUNT_FOLDER,  /* a folder that is made if it is missing and can be made */
    /* The covers, which rootfs/covers.h describes. */
    MOUNT_HIDDEN,
    MOUNT_PROTECTED,
    MOUNT_PINNED /* it can be neither renamed nor removed; if it is a link, the source is its content */
};

enum mount_flag {
    ENTRY_READ_ONLY = 1,
    ENTRY_OPTIONAL = 2, /* bound by path, and left out if the host lacks the source, unless that is cached */
    ENTRY_DEVICE = 4,
    ENTRY_CALLERS = 8,     /* named by the policy, so id-mapped for a root caller */
    ENTRY_CACHED = 16,     /* a root of the cache, which must not be cleared under the sandbox */
    ENTRY_COVER = 32,      /* a file that hides the file or folder at its target, and is left out if there is none */
    ENTRY_MOUNTABLE = 64,  /* the command may mount on it, in a namespace of its own */
    ENTRY_PLACED = 128,    /* optional, and its mount point exists; or a file that lies in a tmpfs */
    ENTRY_VACANT = 256,    /* a cover whose path the host lacks, or has only as a placeholder */
    ENTRY_ROOT_PART = 512, /* an overlay on a part of the root, whose changes never reach the host */
    ENTRY_SEED = 1024,     /* a file that such an overlay shows until the command changes it */
    ENTRY_IN_ROOT = 2048,  /* its mount point lies in a cached root, which may lack it */
    ENTRY_NO_LINKS = 4096, /* a ceiling has judged this very path, so a link in its source is an error */
};

enum stream_kind {
    STREAM_NULL,
    STREAM_PIPE,
    STREAM_INHERITED,
    STREAM_FILE,
    STREAM_EMPTIED_FILE,
    STREAM_BYTES,
    STREAM_CAPTURED,
    STREAM_JOINED,
};

enum command_flag {
    COMMAND_TIED = 1,
    COMMAND_TERMINAL = 2,
    COMMAND_FALLBACK_FIRST = 4, /* its first variable gives way to the plan's */
    COMMAND_LIMITED = 8         /* its limits and their filters follow. An init that does not know this refuses it. */
};

/* In place of a capture limit. */
enum {
    NO_CAPTURE = -1, /* the caller gets a handle, and no captured output */
    CAPTURE_ALL = -2 /* the caller takes all output and keeps the end of it */
};

/* The init copies a file on stdin up to this size. A larger one needs a stage: see standin.h. */
enum {
    LARGEST_SMALL_INPUT = 1 << 20
};

enum limit {
    LIMIT_NONE,
    LIMIT_TIMEOUT,
    LIMIT_CPU_TIME,
    LIMIT_MEMORY,
    LIMIT_MAX_OUTPUT,
    LIMIT_FILE_SIZE,
    LIMIT_COW_SIZE,
    LIMIT_REPLACED_PATH
};

enum source {
    SOURCE_NONE,
    SOURCE_CGROUP,
    SOURCE_SAMPLED,
    SOURCE_LARGEST_PROCESS,
    SOURCE_WAITED_PROCESSES,
    SOURCE_TRACED
};

enum feature {
    FEATURE_SCOPES = 1,
    FEATURE_ID_MAPPED = 2,
    FEATURE_DOOR = 4,
    FEATURE_SOCKET_RULES = 8,
    FEATURE_SUPERVISED = 16
};
