/* Stands in front of libgomp's nvptx plugin, under the same name.
 *
 * The real plugin adopts the context that is current when it opens a device, and otherwise makes a
 * private one, which libomptarget and the CUDA libraries cannot work with. This library forwards
 * everything to it, and makes the device's primary context current just before that moment.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLUGIN_NAME "libgomp-plugin-nvptx.so.1"

/* Tells this library, and other copies of it on the search path, from the real plugin. */
const char copresent_nvptx_forwarder = 0;

static void *libgomp;
static void *real_plugin;

/* ---- Finding the real plugin ---- */

static void *open_real_plugin_in(const char *folder, size_t folder_length) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%.*s/" PLUGIN_NAME, (int)folder_length, folder);
    if (length < 0 || (size_t)length >= sizeof path) {
        return NULL;
    }
    void *plugin = dlopen(path, RTLD_LAZY);
    if (plugin && dlsym(plugin, "copresent_nvptx_forwarder")) {
        dlclose(plugin);
        return NULL;
    }
    return plugin;
}

/* The one beside libgomp comes from the same release, so it is the best guess. */
static void *open_beside_libgomp(void) {
    Dl_info info;
    if (!libgomp || !dladdr(dlsym(libgomp, "GOMP_PLUGIN_fatal"), &info)) {
        return NULL;
    }
    const char *slash = strrchr(info.dli_fname, '/');
    return slash ? open_real_plugin_in(info.dli_fname, (size_t)(slash - info.dli_fname)) : NULL;
}

/* Tries the folders that libgomp's own dlopen would have gone on to. */
static void *open_on_search_path(void) {
    void *searcher = libgomp ? libgomp : dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    if (dlinfo(searcher, RTLD_DI_SERINFOSIZE, &size) != 0) {
        return NULL;
    }
    Dl_serinfo *search = malloc(size.dls_size);
    if (!search) {
        return NULL;
    }
    search->dls_size = size.dls_size;
    search->dls_cnt = size.dls_cnt;

    void *plugin = NULL;
    if (dlinfo(searcher, RTLD_DI_SERINFO, search) == 0) {
        const Dl_serpath *folders = search->dls_serpath;
        for (unsigned i = 0; i < search->dls_cnt && !plugin; i++) {
            plugin = open_real_plugin_in(folders[i].dls_name, strlen(folders[i].dls_name));
        }
    }
    free(search);
    return plugin;
}

static void open_real_plugin(void) {
    libgomp = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
    real_plugin = open_beside_libgomp();
    if (!real_plugin) {
        real_plugin = open_on_search_path();
    }
}

/* The real plugin is opened when libgomp asks for a function, not when this library is loaded:
 * that may be before libgomp, or in a process that has none. */
static void *resolve(const char *name, void *without_plugin) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_real_plugin);
    return real_plugin ? dlsym(real_plugin, name) : without_plugin;
}

/* ---- Without a real plugin ---- */

/* libgomp complains of a plugin with another version or a function missing. One with no
 * capabilities and no devices is passed over in silence. */
static int zero(void) {
    return 0;
}

/* libgomp does not tell its interface version, but each release added symbols. */
static unsigned interface_version(void) {
    if (libgomp && dlsym(libgomp, "GOMP_add_alloc")) {
        return 3;
    }
    return libgomp && dlsym(libgomp, "GOMP_taskwait_depend_nowait") ? 2 : 1;
}

/* ---- The primary context ---- */

/* Returns a CUresult. The context is never released: the table's memory lives in it. */
static int make_primary_context_current(int ordinal) {
    enum { CUDA_ERROR_NOT_FOUND = 500 };
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver) {
        return CUDA_ERROR_NOT_FOUND;
    }
    int (*init)(unsigned) = dlsym(driver, "cuInit");
    int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    int (*set_current)(void *) = dlsym(driver, "cuCtxSetCurrent");
    if (!init || !get_device || !retain || !set_current) {
        return CUDA_ERROR_NOT_FOUND;
    }

    int device = 0;
    void *context = NULL;
    int status = init(0);
    if (status == 0) {
        status = get_device(&device, ordinal);
    }
    if (status == 0) {
        status = retain(&context, device);
    }
    return status == 0 ? set_current(context) : status;
}

/* The process in which the driver was started. */
static _Atomic pid_t driver_process;

bool GOMP_OFFLOAD_init_device(int ordinal) {
    bool (*init_device)(int) = resolve("GOMP_OFFLOAD_init_device", NULL);
    if (!init_device) {
        return false;
    }
    int status = make_primary_context_current(ordinal);
    if (status != 0) {
        fprintf(stderr, "copresent: error: GPU %d has no usable primary context: CUDA error %d\n",
                ordinal, status);
        return false;
    }
    driver_process = getpid();
    return init_device(ordinal);
}

/* ---- The exit of a forked child ---- */

/* The driver refuses every call there, which libgomp's exit handler would turn into status 1. */
static bool is_forked_child(void) {
    return driver_process != 0 && driver_process != getpid();
}

bool GOMP_OFFLOAD_fini_device(int ordinal) {
    if (is_forked_child()) {
        return true;
    }
    bool (*fini_device)(int) = resolve("GOMP_OFFLOAD_fini_device", NULL);
    return fini_device && fini_device(ordinal);
}

bool GOMP_OFFLOAD_openacc_async_destruct(void *queue) {
    if (is_forked_child()) {
        return true;
    }
    bool (*destruct)(void *) = resolve("GOMP_OFFLOAD_openacc_async_destruct", NULL);
    return destruct && destruct(queue);
}

/* ---- Uploads ---- */

/* A "synchronous" upload from ordinary memory may still be in flight when it returns. libgomp's own
 * kernels follow it on the default stream, but LLVM's do not. */
static int (*_Atomic synchronize_stream)(void *);

/* libcopresent calls this, with cuStreamSynchronize, once other runtimes may use libgomp's data. */
void copresent_nvptx_await_uploads(int (*synchronize)(void *)) {
    synchronize_stream = synchronize;
}

bool GOMP_OFFLOAD_host2dev(int ordinal, void *device, const void *host, size_t bytes) {
    static bool (*_Atomic upload)(int, void *, const void *, size_t);
    if (!upload) {
        upload = resolve("GOMP_OFFLOAD_host2dev", NULL);
    }
    if (!upload || !upload(ordinal, device, host, bytes)) {
        return false;
    }
    return !synchronize_stream || synchronize_stream(NULL) == 0;
}

/* ---- Everything else ---- */

/* libgomp's dlsym runs the resolver and gets the real plugin's own function, whatever its
 * signature in that release, or null if it has none. */
#define FORWARD_OR(name, without_plugin)                                                           \
    static void (*resolve_##name(void))(void) {                                                    \
        return resolve("GOMP_OFFLOAD_" #name, without_plugin);                                     \
    }                                                                                              \
    void GOMP_OFFLOAD_##name(void) __attribute__((ifunc("resolve_" #name)))

#define FORWARD(name) FORWARD_OR(name, zero)

FORWARD_OR(version, interface_version);
FORWARD(get_name);
FORWARD(get_caps);
FORWARD(get_type);
FORWARD(get_num_devices);
FORWARD(load_image);
FORWARD(unload_image);
FORWARD(alloc);
FORWARD(free);
FORWARD(dev2host);
FORWARD(dev2dev);
FORWARD(can_run);
FORWARD(run);
FORWARD(async_run);

FORWARD(openacc_exec);
FORWARD(openacc_create_thread_data);
FORWARD(openacc_destroy_thread_data);
FORWARD(openacc_get_property);
FORWARD(openacc_async_construct);
FORWARD(openacc_async_test);
FORWARD(openacc_async_synchronize);
FORWARD(openacc_async_serialize);
FORWARD(openacc_async_queue_callback);
FORWARD(openacc_async_exec);
FORWARD(openacc_async_dev2host);
FORWARD(openacc_async_host2dev);
FORWARD(openacc_cuda_get_current_device);
FORWARD(openacc_cuda_get_current_context);
FORWARD(openacc_cuda_get_stream);
FORWARD(openacc_cuda_set_stream);

/* Added by GCC 13 to 16. */
FORWARD(memcpy2d);
FORWARD(memcpy3d);
FORWARD(memset);
FORWARD(get_uid);
FORWARD(is_accessible_ptr);
FORWARD(managed_alloc);
FORWARD(managed_free);
FORWARD(page_locked_host_alloc);
FORWARD(page_locked_host_free);
FORWARD(interop);
FORWARD(get_interop_int);
FORWARD(get_interop_ptr);
FORWARD(get_interop_str);
FORWARD(get_interop_type_desc);
FORWARD(openacc_async_dev2dev);

/* In GCC's development branch. */
FORWARD(session_size);
FORWARD(session_start);
FORWARD(session_allocate_target_var_table);
FORWARD(session_set_target_var_table);
