#include "limit.cuh"

extern "C" __global__ void clip(int* values, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] = min(values[i], LIMIT);
}
