/* Compiled as strict C99 and as C++: the header stands alone, and its calls link. */
#include <copresent.h>

int main(void) {
    return copresent_share(NULL, 1) == COPRESENT_INVALID ? 0 : 1;
}
