/* Where a runtime looks for a tool. The tool that these definitions hide is started too. */
#include "forward.h"

void *copresent_auto_ompt_start_tool(void *caller, find_next next, unsigned version,
                                     const char *runtime);
_Bool copresent_auto_acc_register_library(void *add, void *hidden);

void *ompt_start_tool(unsigned version, const char *runtime) {
    return copresent_auto_ompt_start_tool(CALLER, next_definition, version, runtime);
}

void acc_register_library(void *add, void *remove, void *lookup) {
    __typeof__(acc_register_library) *hidden = next_definition("acc_register_library");
    if (copresent_auto_acc_register_library(add, hidden)) {
        hidden(add, remove, lookup);
    }
}
