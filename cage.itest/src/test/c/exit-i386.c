/* Exits with 32. It needs no 32-bit C library: build it with -m32 -nostdlib -static. */
void _start(void)
{
    __asm__ volatile("int $0x80" : : "a"(1), "b"(32));
}
