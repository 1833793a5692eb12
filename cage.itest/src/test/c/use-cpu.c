/* Spins until it has used 300 ms of CPU time by its own clock. */
#include <time.h>

int main(void)
{
    while (clock() < CLOCKS_PER_SEC * 3 / 10)
        continue;
    return 0;
}
