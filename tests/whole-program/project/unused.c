/* A member of the archive that nothing needs, and that would clash with the program. */
int main(void) {
    return 1;
}
