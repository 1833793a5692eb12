/* Does to its stdin what a program can do to a file, and prints what it finds. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void)
{
    struct stat status;
    long start = lseek(0, 0, SEEK_CUR), size = lseek(0, 0, SEEK_END);
    char *shared = mmap(NULL, size, PROT_READ, MAP_SHARED, 0, 0), first = 0;
    char *private = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, 0, 0);
    if (fstat(0, &status) < 0 || shared == MAP_FAILED || private == MAP_FAILED ||
        read(open("/dev/stdin", O_RDONLY), &first, 1) != 1) {
        perror("stdin");
        return 1;
    }
    private[size - 1] = '?';
    printf("at %ld of %ld, from %c to %c, changed %ld\n", start, size, first, shared[size - 1], (long)status.st_mtime);
}
