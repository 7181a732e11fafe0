// A libcuda.so.1 that runs the example's kernels on the CPU. It reads arguments as the real one does.
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

#define __global__
#define __constant__
#define __launch_bounds__(threads)
struct alignas(8) int2 { int x, y; };
static struct { unsigned x; } blockIdx, blockDim, threadIdx;
#include "gpu/image.cu"

template <class... T, size_t... I> void call(void (*kernel)(T...), void** arguments, std::index_sequence<I...>) {
    kernel(*static_cast<T*>(arguments[I])...);
}
template <class... T> void call(void (*kernel)(T...), void** arguments) {
    call(kernel, arguments, std::index_sequence_for<T...>());
}
template <auto kernel> void thread(void** arguments) { call(kernel, arguments); }

using Function = void (*)(void**);
using Size = unsigned;

extern "C" {
int cuInit(unsigned) { return 0; }
int cuDeviceGet(int* device, int) { return *device = 0; }
int cuDevicePrimaryCtxRetain(void** context, int) { return *context = nullptr, 0; }
int cuCtxSetCurrent(void*) { return 0; }
int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuDeviceGetAttribute(int* value, int attribute, int) { return *value = attribute == 75 ? 9 : 0, 0; }
int cuModuleLoadData(const char** module, const char* image) {
    bool is_fatbin = !memcmp(image, "\x50\xed\x55\xba", 4) && size_t(image) % 8 == 0;
    return *module = image, !is_fatbin && !strstr(image, ".entry crop(");
}
int cuMemAlloc_v2(void** address, size_t size) { return !(*address = malloc(size)); }
int cuMemcpyHtoD_v2(void* target, const void* source, size_t size) { return !memcpy(target, source, size); }
int cuMemcpyDtoH_v2(void* target, const void* source, size_t size) { return !memcpy(target, source, size); }

int cuModuleGetGlobal_v2(void** address, size_t*, void*, const char* name) {
    *address = &levels;
    return strcmp(name, "levels");
}

int cuModuleGetFunction(Function* function, void*, const char* text) {
    std::string name = text;
    *function = name == "ramp" ? &thread<ramp> : name == "square" ? &thread<square> : name == "crop" ? &thread<crop>
        : name == "copy_f32" ? &thread<copy_f32> : name == "copy_u8" ? &thread<copy_u8> : nullptr;
    return !*function;
}

int cuLaunchKernel(Function function, Size blocks, Size, Size, Size threads, Size, Size, Size, void*, void** arguments, void**) {
    blockDim.x = threads;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)
        for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++) function(arguments);
    return 0;
}
}
