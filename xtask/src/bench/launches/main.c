/* Launches as often as it is told, through the bindings or "by-hand". */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

int cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **);

static void *lookup(void *context, const char *name) { return name ? context : NULL; }

static int launch(void *function, const gpu_launch_config *config, void **arguments) {
    const uint32_t *grid = config->grid, *block = config->block;
    return cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2], config->shared_bytes,
                          config->stream, arguments, NULL);
}

/* Not static, so that the compiler knows nothing of it in the loop. */
gpu_crop_kernel crop;

static __attribute__((noinline)) int bound(uint32_t threads, gpu_float_ptr data, int pitch, gpu_window window) {
    return gpu_crop_launch(crop, launch, gpu_config(1, threads, NULL), data, pitch, window, data).result;
}

static __attribute__((noinline)) int by_hand(uint32_t threads, gpu_float_ptr data, int pitch, gpu_window window) {
    void *arguments[] = {&data, &pitch, &window, &data};
    return cuLaunchKernel(crop.handle, 1, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL);
}

int main(int count, char **given) {
    crop = gpu_crop_resolve(lookup, &count);
    const bool is_by_hand = !strcmp(given[1], "by-hand");
    const gpu_float_ptr data = {8};
    static gpu_window window;
    for (int i = atoi(given[2]); i > 0; i--) {
        uint32_t threads = 1 + (i & 255);
        if (is_by_hand ? by_hand(threads, data, i, window) : bound(threads, data, i, window)) return 1;
    }
    /* So that embedded bytes are in the program. */
    return !gpu_choose(&gpu_image_files, 13000, count + 5, 0, NULL, 0);
}
