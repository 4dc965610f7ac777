/* Directives in whichever model the file is compiled for. Queued work forms one chain. */
#ifndef COPRESENT_TESTS_DIRECTIVES_H
#define COPRESENT_TESTS_DIRECTIVES_H

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

#ifdef _OPENACC
/* GCC does not count a data directive as a use. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#define ENTER(...) PRAGMA(acc enter data copyin(__VA_ARGS__))
#define LEAVE(...) PRAGMA(acc exit data delete(__VA_ARGS__))
#define UPLOAD(...) PRAGMA(acc update device(__VA_ARGS__))
#define DOWNLOAD(...) PRAGMA(acc update self(__VA_ARGS__))
#define QUEUE_UPLOAD(...) PRAGMA(acc update device(__VA_ARGS__) async(1))
#define QUEUE_DOWNLOAD(...) PRAGMA(acc update self(__VA_ARGS__) async(1))
#define LOOP(clauses, ...) PRAGMA(acc parallel loop present(__VA_ARGS__) clauses)
#define QUEUE_LOOP(clauses, ...) LOOP(clauses async(1), __VA_ARGS__)
#define COPY_IN(...) copyin(__VA_ARGS__)
#define DEVICE_POINTER(...) deviceptr(__VA_ARGS__)
#define WAIT PRAGMA(acc wait)
#else
__attribute__((weak)) int chain;
#define ENTER(...) PRAGMA(omp target enter data map(to : __VA_ARGS__))
#define LEAVE(...) PRAGMA(omp target exit data map(release : __VA_ARGS__))
#define UPLOAD(...) PRAGMA(omp target update to(__VA_ARGS__))
#define DOWNLOAD(...) PRAGMA(omp target update from(__VA_ARGS__))
#define QUEUE_UPLOAD(...) PRAGMA(omp target update to(__VA_ARGS__) nowait depend(inout : chain))
#define QUEUE_DOWNLOAD(...) PRAGMA(omp target update from(__VA_ARGS__) nowait depend(inout : chain))
#define LOOP(clauses, ...) \
    PRAGMA(omp target teams distribute parallel for map(tofrom : __VA_ARGS__) clauses)
#define QUEUE_LOOP(clauses, ...) LOOP(clauses nowait depend(inout : chain), __VA_ARGS__)
#define COPY_IN(...) map(to : __VA_ARGS__)
#define DEVICE_POINTER(...) is_device_ptr(__VA_ARGS__)
#define WAIT PRAGMA(omp taskwait)
#endif

#endif
