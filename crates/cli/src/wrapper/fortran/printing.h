/* Keeps the two runtimes' lines in order: gfortran's buffer is emptied before flang's code writes
 * to standard output or standard error, and flang's afterwards. */

extern void _gfortran_flush_i4(const int *unit) __attribute__((weak));
void *_FortranAioBeginExternalListOutput(int unit, const char *file, int line);
void *_FortranAioBeginExternalFormattedOutput(const char *format, size_t length, void *descriptor,
                                              int unit, const char *file, int line);
void *_FortranAioBeginFlush(int unit, const char *file, int line);
int _FortranAioEndIoStatement(void *statement);

static __thread void *printing;
static __thread int printing_unit;

static void *note_printing(int unit, void *statement) {
    if (unit != 0 && unit != 6) return statement;
    if (_gfortran_flush_i4) _gfortran_flush_i4(&unit);
    printing_unit = unit;
    return printing = statement;
}

void *copresent_FortranAioBeginExternalListOutput(int unit, const char *file, int line) {
    return note_printing(unit, _FortranAioBeginExternalListOutput(unit, file, line));
}

void *copresent_FortranAioBeginExternalFormattedOutput(const char *format, size_t length,
                                                       void *descriptor, int unit,
                                                       const char *file, int line) {
    return note_printing(unit, _FortranAioBeginExternalFormattedOutput(format, length, descriptor,
                                                                       unit, file, line));
}

int copresent_FortranAioEndIoStatement(void *statement) {
    int status = _FortranAioEndIoStatement(statement);
    if (statement == printing) {
        printing = NULL;
        _FortranAioEndIoStatement(_FortranAioBeginFlush(printing_unit, NULL, 0));
    }
    return status;
}
