/* As much of the CUDA driver as the example needs. With the toolkit, cuda.h would do. */

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static void *load_module(const void *image) {
    int device;
    void *context, *module;
    CALL(cuInit, (unsigned), 0);
    CALL(cuDeviceGet, (int *, int), &device, 0);
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CALL(cuCtxSetCurrent, (void *), context);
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

/* Runs one block. */
static void launch(void *function, unsigned threads, void **arguments) {
    typedef unsigned u;
    CALL(cuLaunchKernel, (void *, u, u, u, u, u, u, u, void *, void **, void **),
         function, 1, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL);
}
