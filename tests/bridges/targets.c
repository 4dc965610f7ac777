/* Calls mock_targets.c as compiled directives would. argv[1] is the image's ELF machine. */
#include <elf.h>

#include "check.h"

void __tgt_register_lib(void *descriptor);
int __tgt_target_kernel(void *location, int64_t device, int teams, int threads, void *, void *);
int omp_target_is_present(const void *host, int device);

int main(int argc, char **argv) {
    CHECK(argc == 2);
    Elf64_Ehdr image = {.e_ident = ELFMAG, .e_machine = (Elf64_Half)atoi(argv[1])};
    void *record[] = {&image, &image + 1, &image, &image};
    void *descriptor[] = {(void *)1, record, &image, &image};
    __tgt_register_lib(descriptor);
    CHECK_EQUAL(__tgt_target_kernel(NULL, 7, 0, 0, NULL, NULL), 1007);
    CHECK_EQUAL(omp_target_is_present(NULL, 2), 42);
    return 0;
}
