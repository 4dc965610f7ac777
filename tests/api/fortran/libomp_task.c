/* A detached task for the flang cases. flang 19 has no detach clause, and flang 22 accepts it but
 * completes the task without waiting for its event. */
#include <copresent.h>
#include <omp.h>
#include <stdbool.h>

/* Gives the event's status as seen by a dependent task, if there is to be one. */
void run_libomp_task(copresent_event event, int team_size, bool dependent,
                     void (*body)(copresent_event event, uintptr_t handle, int team_size),
                     copresent_status *seen) {
#pragma omp parallel num_threads(team_size)
#pragma omp single
    {
        omp_event_handle_t handle = 0;
#pragma omp task detach(handle) depend(out : seen[0])
        body(event, handle, team_size);

        if (dependent) {
#pragma omp task depend(inout : seen[0])
            *seen = copresent_event_query(event);
        }
    }
}
