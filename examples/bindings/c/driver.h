/* As much of the CUDA driver as the example needs. With the toolkit, cuda.h would do. */

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

static void find(const char *name, void *function) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol) {
        fprintf(stderr, "%s\n", dlerror());
        exit(2);
    }
    memcpy(function, &symbol, sizeof symbol);
}

static void check(const char *name, int result) {
    if (result != 0) {
        fprintf(stderr, "%s failed with error %d\n", name, result);
        exit(2);
    }
}

#define CALL(name, types, ...) \
    do { \
        int(*call) types; \
        find(#name, &call); \
        check(#name, call(__VA_ARGS__)); \
    } while (0)

/* Gives the driver's version, and the first GPU's compute capability. */
static void start(int machine[3]) {
    int device;
    void *context;
    CALL(cuInit, (unsigned), 0);
    CALL(cuDeviceGet, (int *, int), &device, 0);
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CALL(cuCtxSetCurrent, (void *), context);
    CALL(cuDriverGetVersion, (int *), &machine[0]);
    CALL(cuDeviceGetAttribute, (int *, int, int), &machine[1], 75, device);
    CALL(cuDeviceGetAttribute, (int *, int, int), &machine[2], 76, device);
}

static void *load_module(const void *image) {
    void *module;
    CALL(cuModuleLoadData, (void **, const void *), &module, image);
    return module;
}

static void *get_function(void *module, const char *name) {
    void *function;
    CALL(cuModuleGetFunction, (void **, void *, const char *), &function, module, name);
    return function;
}

static uint64_t allocate(size_t size) {
    uint64_t address;
    CALL(cuMemAlloc_v2, (uint64_t *, size_t), &address, size);
    return address;
}

static void write_global(void *module, const char *name, const void *value, size_t size) {
    uint64_t address;
    CALL(cuModuleGetGlobal_v2, (uint64_t *, size_t *, void *, const char *), &address, NULL, module, name);
    CALL(cuMemcpyHtoD_v2, (uint64_t, const void *, size_t), address, value, size);
}

static void read_back(void *target, uint64_t source, size_t size) {
    CALL(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), target, source, size);
}

static int launch(void *function, const ex_launch_config *config, void **arguments) {
    typedef unsigned u;
    int (*call)(void *, u, u, u, u, u, u, u, void *, void **, void **);
    const uint32_t *grid = config->grid, *block = config->block;
    find("cuLaunchKernel", &call);
    return call(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                config->shared_bytes, config->stream, arguments, NULL);
}

static void require(ex_status status) {
    if (status.refusal) fprintf(stderr, "%s %s\n", status.entry, status.refusal);
    check(status.entry, status.result);
}
