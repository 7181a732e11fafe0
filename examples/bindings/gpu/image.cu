struct Window {
    int2 corner;
    short width, height;
    bool mirror;
};

struct Levels {
    float gain, offset;
};

__constant__ Levels levels;

extern "C" __global__ void ramp(float* pixels, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) pixels[i] = i;
}

extern "C" __global__ void square(float* pixels, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) pixels[i] *= pixels[i];
}

extern "C" __global__ void __launch_bounds__(256)
crop(const float* source, int pitch, Window window, float* target) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= window.width * window.height) return;
    int x = i % window.width, y = i / window.width;
    if (window.mirror) x = window.width - 1 - x;
    target[i] = source[(window.corner.y + y) * pitch + window.corner.x + x] * levels.gain + levels.offset;
}

extern "C" __global__ void copy_f32(const float* source, float* target) {
    target[threadIdx.x] = source[threadIdx.x];
}

extern "C" __global__ void copy_u8(const unsigned char* source, float* target) {
    target[threadIdx.x] = source[threadIdx.x];
}
