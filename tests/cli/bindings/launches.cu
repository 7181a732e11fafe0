#define KERNEL extern "C" __global__ void

KERNEL __launch_bounds__(2048) unbounded(int n) {}
KERNEL __launch_bounds__(128) bounded(int n) {}
KERNEL tiled(int n) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = n;
}
KERNEL __cluster_dims__(2, 1, 1) paired(int n) {}
