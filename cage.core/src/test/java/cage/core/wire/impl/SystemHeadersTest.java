package cage.core.wire.impl;

import static cage.core.seccomp.impl.KernelHeaders.gcc;
import static org.assertj.core.api.Assertions.assertThat;

import cage.core.host.Architecture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The numbers and structures that the freestanding C declares for itself, against the kernel's headers. */
class SystemHeadersTest {
    private static final String HEADERS =
            "asm/unistd asm/ioctls asm/termbits asm/termios asm/socket asm/signal asm/siginfo asm/stat asm/statfs"
                    + " linux/errno linux/limits linux/magic linux/fcntl linux/inotify linux/fs linux/memfd linux/stat linux/openat2 linux/mount"
                    + " linux/sched linux/wait linux/resource linux/shm linux/prctl linux/mman linux/time linux/signalfd"
                    + " linux/capability linux/seccomp linux/securebits linux/filter linux/landlock linux/sockios linux/poll"
                    + " linux/in linux/un linux/uio linux/major linux/param linux/kcmp linux/ptrace linux/futex linux/msg linux/sem linux/sysinfo"
                    + " linux/netlink linux/sock_diag linux/unix_diag linux/inet_diag linux/utsname linux/close_range";

    /** What a constant means, where the headers have no such name. */
    private static final Map<String, String> MEANINGS = Map.ofEntries(
            Map.entry("ALL_SEALS", "F_SEAL_SEAL|F_SEAL_SHRINK|F_SEAL_GROW|F_SEAL_WRITE"),
            Map.entry("MOVE_MOUNT_BETWEEN_FDS", "MOVE_MOUNT_F_EMPTY_PATH|MOVE_MOUNT_T_EMPTY_PATH"),
            Map.entry("WALL", "__WALL"),
            Map.entry("STAT_BYTES", "sizeof(struct stat)"),
            Map.entry("CALL_STOP", "SIGTRAP|0x80"),
            Map.entry("CALL_ENTRY", "PTRACE_SYSCALL_INFO_ENTRY"),
            Map.entry("CALL_EXIT", "PTRACE_SYSCALL_INFO_EXIT"),
            Map.entry("TICKS_PER_SECOND", "HZ"),
            Map.entry("PROT_READ_WRITE", "PROT_READ|PROT_WRITE"),
            Map.entry("CAPABILITY_VERSION", "_LINUX_CAPABILITY_VERSION_3"),
            Map.entry("LANDLOCK_GET_VERSION", "LANDLOCK_CREATE_RULESET_VERSION"),
            Map.entry("PTMX_MAJOR", "TTYAUX_MAJOR"),
            Map.entry("BPF_LOAD_WORD", "BPF_LD|BPF_W|BPF_ABS"),
            Map.entry("BPF_LOAD_BYTE", "BPF_LD|BPF_B|BPF_ABS"),
            Map.entry("BPF_AND_VALUE", "BPF_ALU|BPF_AND|BPF_K"),
            Map.entry("BPF_IF_EQUAL", "BPF_JMP|BPF_JEQ|BPF_K"),
            Map.entry("BPF_RETURN", "BPF_RET|BPF_K"));

    /** Those that only the C library, the kernel itself or a recent one defines. The contract suite tries them on the kernel. */
    private static final Pattern ELSEWHERE =
            Pattern.compile("(AF|IPPROTO|SOCK|MSG|SCM|SHUT|SPLICE|IFF|ST|MNT|DT)_.*|._OK"
                    + "|SYS_fchmodat2|SYS_setxattrat|MFD_EXEC|PIDFD_THREAD|LAST_SIGNAL|PTMX_MINOR"
                    + "|LANDLOCK_(RULE|BIND|CONNECT|SCOPE).*"
                    + "|UTIME_OMIT|ERESTART.*|SECCOMP_IOCTL_NOTIF_SET_FLAGS|SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP");

    /** Each line has a structure, the kernel's name for it, and pairs of fields. */
    private static final String STRUCTURES = """
            statx statx mask:stx_mask links:stx_nlink uid:stx_uid mode:stx_mode inode:stx_ino blocks:stx_blocks \
            rdev_major:stx_rdev_major rdev_minor:stx_rdev_minor device:stx_dev_major mount:stx_mnt_id
            statfs statfs type:f_type block_size:f_bsize blocks:f_blocks blocks_free:f_bfree files:f_files \
            files_free:f_ffree flags:f_flags
            open_how open_how resolve:resolve
            inotify_event inotify_event mask:mask len:len
            flock flock start:l_start length:l_len
            mount_attr mount_attr clear:attr_clr propagation:propagation user_namespace:userns_fd
            timespec timespec nanos:tv_nsec
            itimerval itimerval value:it_value
            itimerspec itimerspec value:it_value
            sigevent sigevent number:sigev_signo notify:sigev_notify
            sigaction sigaction flags:sa_flags restorer:sa_restorer mask:sa_mask
            rusage rusage system:ru_stime max_rss_kib:ru_maxrss minor_faults:ru_minflt
            signalfd_info signalfd_siginfo code:ssi_code pid:ssi_pid
            shm_info shm_info resident:shm_rss swapped:shm_swp
            child_info siginfo code:si_code pid:si_pid status:si_status
            seccomp_notif_addfd seccomp_notif_addfd source:srcfd new_flags:newfd_flags
            new_utsname new_utsname node:nodename domain:domainname
            call_info ptrace_syscall_info kind:op stack:stack_pointer \
            number_or_result:seccomp.nr number_or_result:exit.rval arguments:seccomp.args
            msginfo msginfo messages:msgmap bytes:msgtql
            seminfo seminfo semaphores:semaem
            sysinfo sysinfo total:totalram free:freeram shared:sharedram buffers:bufferram swap:totalswap \
            free_swap:freeswap unit:mem_unit
            nlmsghdr nlmsghdr type:nlmsg_type flags:nlmsg_flags
            unix_diag_req unix_diag_req states:udiag_states show:udiag_show
            unix_diag_msg unix_diag_msg type:udiag_type inode:udiag_ino
            inet_diag_req inet_diag_req_v2 extensions:idiag_ext states:idiag_states
            inet_diag_msg inet_diag_msg inode:idiag_inode
            capability_data __user_cap_data_struct permitted:permitted
            sock_fprog sock_fprog instructions:filter
            sockaddr_un sockaddr_un path:sun_path
            sockaddr_in sockaddr_in family:sin_family port:sin_port address:sin_addr
            pollfd pollfd revents:revents
            termios termios output:c_oflag local:c_lflag keys:c_cc
            winsize winsize columns:ws_col
            """;

    @ParameterizedTest
    @EnumSource(Architecture.class)
    void theyAreTheKernels(Architecture architecture) throws Exception {
        String own = Files.readString(Path.of("src/main/c/sys", architecture.folder() + ".h"))
                + Files.readString(Path.of("src/main/c/sys/sys.h"));
        // Only the declarations are taken, and with a prefix, so that they can stand beside the kernel's.
        String declarations = Pattern.compile("(?m)^(enum|struct \\w+) \\{[^}]*};")
                .matcher(own)
                .results()
                .map(found -> found.group().replaceAll("(\\w+) =", "own_$1 =").replace("struct ", "struct own_"))
                .collect(Collectors.joining("\n"));
        StringBuilder source = new StringBuilder("#include <stddef.h>\n#include <stdint.h>\n#undef __GLIBC__\n");
        for (String header : HEADERS.split(" ")) {
            source.append("#include <%s.h>\n".formatted(header));
        }
        source.append(declarations);
        List<String> constants = Pattern.compile("own_(\\w+) =")
                .matcher(declarations)
                .results()
                .map(found -> found.group(1))
                .filter(ELSEWHERE.asMatchPredicate().negate())
                .toList();
        String check = "_Static_assert((int) (%s) == (int) (%s), \"%1$s\");\n";
        for (String name : constants) {
            source.append(check.formatted("own_" + name, MEANINGS.getOrDefault(name, name.replace("SYS_", "__NR_"))));
        }
        for (String line : STRUCTURES.lines().toList()) {
            List<String> words = List.of(line.split(" "));
            String ours = "(struct own_" + words.get(0);
            String theirs = "(struct " + words.get(1);
            source.append(check.formatted("sizeof" + ours + ")", "sizeof" + theirs + ")"));
            for (String pair : words.subList(2, words.size())) {
                String[] fields = pair.split(":", 2);
                source.append(check.formatted(
                        "offsetof" + ours + "," + fields[0] + ")", "offsetof" + theirs + "," + fields[1] + ")"));
            }
        }

        assertThat(constants).hasSizeGreaterThan(200);
        assertThat(gcc(architecture, source.toString(), "-fsyntax-only", "-ffreestanding"))
                .isEmpty();
    }
}
