/* What a later GCC would leave in an object: its signature, and a directive's map kinds. */
__asm__(".ident \"GCC: (GNU) 99.1.0\"");

__attribute__((used)) static const unsigned short kinds[] __asm__(".omp_data_kinds.1") = {
    0x0303, 0x02fb};
