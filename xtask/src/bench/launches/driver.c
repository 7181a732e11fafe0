/* A stand-in for the driver. Like the real one it copies each argument, and it does nothing else. */
#include <string.h>

unsigned char parameters[40];

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned shared_bytes, void *stream, void **arguments, void **extra) {
    static volatile const size_t sizes[] = {8, 4, 16, 8}, offsets[] = {0, 8, 16, 32};
    for (int i = 0; i < 4; i++) memcpy(parameters + offsets[i], arguments[i], sizes[i]);
    return !(function && grid_x && grid_y && grid_z && block_x && block_y && block_z) || shared_bytes || stream || extra;
}
