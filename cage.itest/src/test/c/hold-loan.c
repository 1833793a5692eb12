/* Under a fake root: writes in a read-only folder until a signal comes during a loan, says so, and waits there. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile sig_atomic_t rang;

static void look(int number)
{
    struct stat folder;
    rang = number;
    if (stat(".", &folder) == 0 && folder.st_mode & S_IWUSR && write(1, "lent\n", 5) == 5)
        pause();
}

int main(void)
{
    signal(SIGALRM, look);
    for (;; rang = 0) {
        ualarm(1 + rand() % 10000, 0);
        while (!rang)
            unlink("file"), close(creat("file", 0644));
    }
}
