/* Files by number. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
    char text[32] = "";
    struct stat facts;
    mkdir("folder", 0700);
    int file = open("folder/data", O_CREAT | O_RDWR, 0600);
    dprintf(file, "%d bottles", 99);
    lseek(file, 3, SEEK_SET);
    ssize_t got = read(file, text, sizeof text);
    fstat(file, &facts);
    close(file);
    printf("%zd %s %ld %o %d\n", got, text, (long)facts.st_size, facts.st_mode, access("no", F_OK));
    fflush(stdout);
    return write(STDOUT_FILENO, "direct\n", 7) != 7;
}
