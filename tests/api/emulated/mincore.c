/* qemu's mincore writes a byte for each of the host's pages, and so overruns the caller's array. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int mincore(void *start, size_t bytes, unsigned char *residence) {
    size_t page = sysconf(_SC_PAGESIZE);
    for (size_t offset = 0; offset < bytes; offset += page) {
        if (syscall(SYS_mincore, (char *)start + offset, 1, residence++) != 0) {
            return -1;
        }
    }
    return 0;
}
