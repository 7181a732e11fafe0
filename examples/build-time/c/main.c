/* Prints the PTX that it holds. A real program would give that to the driver. */

#include <stdio.h>

#include "kernels.h"

int main(void) {
    printf("%s%s", gpu_clip_ptx, gpu_scale_ptx);
    return 0;
}
