/* A JNI library that forks the JVM as native code might: the child copies every descriptor and never calls exec. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LIFETIME_SECONDS = 300
};

int Java_cage_itest_contract_names_ForkingCaller_rawClone(void *env, void *class)
{
    (void)env;
    (void)class;
    long pid = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (pid == 0) {
        sleep(LIFETIME_SECONDS);
        _exit(0);
    }
    return pid;
}
