package cage.core.wire.impl;

import cage.api.Limit;
import cage.api.Usage;
import java.util.List;

/** The numbers of {@code protocol.h}, under the same names. */
public final class Protocol {
    public static final int PROTOCOL_MAGIC = 0x65676163;
    public static final int PLAN_VERSION = 2;
    public static final int MESSAGE_VERSION = 1;
    public static final int RECORD_VERSION = 1;
    public static final int LARGEST_FRAME = 16 << 20;
    public static final int RESOURCE_SOFT_AT_MOST = 256;

    public static final int FRAME_PLAN = 1;
    public static final int FRAME_INPUT = 2;
    public static final int FRAME_COMMAND = 3;
    public static final int FRAME_SIGNAL = 4;
    public static final int FRAME_UNTIE = 5;
    public static final int FRAME_RESIZE = 6;
    public static final int FRAME_ANCHOR = 7;
    public static final int FRAME_READY = 8;
    public static final int FRAME_STARTED = 9;
    public static final int FRAME_FAILED = 10;
    public static final int FRAME_OUTPUT = 11;
    public static final int FRAME_ENDED = 12;
    public static final int FRAME_INFO = 13;
    public static final int FRAME_FORKED = 14;
    public static final int FRAME_PROCEED = 15;
    public static final int FRAME_OBSERVED = 16;
    public static final int FRAME_ENTER = 17;
    public static final int FRAME_HATCH = 18;
    public static final int FRAME_RECORD = 19;
    public static final int FRAME_ORIGIN = 20;
    public static final int FRAME_FATE = 21;

    public static final int OBSERVED_START = 0;
    public static final int OBSERVED_CALL = 1;
    public static final int OBSERVED_DEATH = 2;
    public static final int OBSERVED_LOSS = 3;

    public static final int OPERAND_NONE = 0;
    public static final int OPERAND_PATH = 8;
    public static final int OPERAND_PATH_AT = 16;
    public static final int OPERAND_DESCRIPTOR = 24;
    public static final int OPERAND_ADDRESS = 32;
    public static final int OPERAND_QUERY = 40;
    public static final int OPERAND_MESSAGE = 48;
    public static final int OPERAND_OPEN_FLAGS = 56;
    public static final int OPERAND_MADE = 64;
    public static final int OPERAND_KEEPS_LINK = 128;
    public static final int OBSERVED_ERRORS = 128;

    public static final int PLAN_PID_NAMESPACE = 1;
    public static final int PLAN_OWN_NETWORK = 2;
    public static final int PLAN_NEW_SESSION = 4;
    public static final int PLAN_ROOT_CALLER = 8;
    public static final int PLAN_ANNOUNCE_READY = 16;
    public static final int PLAN_LIMIT_CONNECT = 32;
    public static final int PLAN_LIMIT_BIND = 64;
    public static final int PLAN_MAY_SHARE_GROUP = 128;
    public static final int PLAN_DEBUGGERS = 256;
    public static final int PLAN_LANDLOCK = 512;
    public static final int PLAN_SWEEP = 1024;
    public static final int PLAN_WORKSPACE = 2048;
    public static final int PLAN_COVERS = 4096;
    public static final int PLAN_FAKE_ROOT = 8192;

    public static final int MOUNT_BIND = 0;
    public static final int MOUNT_OVERLAY = 1;
    public static final int MOUNT_TMPFS = 2;
    public static final int MOUNT_PROC = 3;
    public static final int MOUNT_DEVPTS = 4;
    public static final int MOUNT_SYMLINK = 5;
    public static final int MOUNT_FILE = 6;
    public static final int MOUNT_SCRATCH = 7;
    public static final int MOUNT_FOLDER = 8;
    public static final int MOUNT_HIDDEN = 9;
    public static final int MOUNT_PROTECTED = 10;
    public static final int MOUNT_PINNED = 11;

    public static final int ENTRY_READ_ONLY = 1;
    public static final int ENTRY_OPTIONAL = 2;
    public static final int ENTRY_DEVICE = 4;
    public static final int ENTRY_CALLERS = 8;
    public static final int ENTRY_CACHED = 16;
    public static final int ENTRY_COVER = 32;
    public static final int ENTRY_MOUNTABLE = 64;
    public static final int ENTRY_PLACED = 128;
    public static final int ENTRY_VACANT = 256;
    public static final int ENTRY_ROOT_PART = 512;
    public static final int ENTRY_SEED = 1024;
    public static final int ENTRY_IN_ROOT = 2048;
    public static final int ENTRY_NO_LINKS = 4096;

    public static final int STREAM_NULL = 0;
    public static final int STREAM_PIPE = 1;
    public static final int STREAM_INHERITED = 2;
    public static final int STREAM_FILE = 3;
    public static final int STREAM_EMPTIED_FILE = 4;
    public static final int STREAM_BYTES = 5;
    public static final int STREAM_CAPTURED = 6;
    public static final int STREAM_JOINED = 7;

    public static final int COMMAND_TIED = 1;
    public static final int COMMAND_TERMINAL = 2;
    public static final int COMMAND_FALLBACK_FIRST = 4;
    public static final int COMMAND_LIMITED = 8;

    public static final int NO_CAPTURE = -1;
    public static final int CAPTURE_ALL = -2;

    public static final int LARGEST_SMALL_INPUT = 1 << 20;

    public static final int FEATURE_SCOPES = 1;
    public static final int FEATURE_ID_MAPPED = 2;
    public static final int FEATURE_DOOR = 4;
    public static final int FEATURE_SOCKET_RULES = 8;
    public static final int FEATURE_SUPERVISED = 16;

    /** In the order of {@code enum limit}, after its zero. */
    public static final List<Limit> LIMITS = List.of(
            Limit.TIMEOUT,
            Limit.CPU_TIME,
            Limit.MEMORY,
            Limit.MAX_OUTPUT,
            Limit.FILE_SIZE,
            Limit.COW_SIZE,
            Limit.REPLACED_PATH);

    /** In the order of {@code enum source}, after its zero. */
    public static final List<Usage.Source> SOURCES = List.of(
            Usage.Source.CGROUP,
            Usage.Source.SAMPLED,
            Usage.Source.LARGEST_PROCESS,
            Usage.Source.WAITED_PROCESSES,
            Usage.Source.TRACED);

    public static final int SIGKILL = 9;
    public static final int SIGTERM = 15;

    private Protocol() {}
}
