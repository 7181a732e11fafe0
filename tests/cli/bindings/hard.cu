// Every kind of type and name that bindings must cope with.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum class Mode : unsigned char { fast = 1, Fast = 2, top = 255 };
enum Wide : long long { lowest = -9223372036854775807LL - 1, minus = -1 };
struct Empty {};
struct Base { short id; };
struct __attribute__((packed)) Packed { char tag; int value; };
struct alignas(32) Raised { char first; alignas(16) int second; };
struct Flags { unsigned a : 3, b : 7; int whole; unsigned : 8, c : 1; };
union Either { float real; unsigned char bytes[6]; struct { short low, high; }; };

struct Everything : Base {
    bool flag;
    Mode mode;
    float4 vector;
    char letter;
    short3 triple;
    Packed packed;
    double grid[2][3];
    Raised raised;
    Flags flags;
    Either either;
    Empty empty;
    int many[40];
    __int128 huge;
    Wide wide;
};

// The PTX holds this value's bytes. Each program builds the same through its bindings.
__device__ Everything expected = {
    {0x0102}, true, Mode::top, {1.1f, 2.2f, 3.3f, 4.4f}, 'x', {}, {'p', 0x03040506}, {{0, 0, 5.5}, {6.6, 0, 0}},
    {'r', 0x0708090a}, {5, 0, 0x0b0c0d0e, 1}, {7.7f}, {}, {0, 0x0f101112}, 0x13, minus,
};

struct Hidden;
struct Leaf;
struct Node { Node* children[2]; Leaf* leaf; Hidden* hidden; float (*rows)[3]; void (*call)(); };
struct Leaf { Node* parent; union { int i; float f; }; union { char c; }; struct { int x; } unnamed; int tail[0]; };
struct Virtual { int x; __device__ virtual int get() { return x; } };
struct Box { int Box, type, self, ToString, restrict, größe, a$b, _1, LayoutKind; };
struct Self { int x; };
struct Option { int x; };
struct System { int x; };
struct Object { int x; };
struct Entry { int x; };
struct Half { int x; };
struct HardModule { int x; };
struct NoneArguments { int x; };
struct LaunchConfig { int x; };
struct HardKernel { int x; };
struct Disputed { int x; };
struct Holder { Disputed* disputed; };
struct Agreed { float x; };
namespace ns { template <typename T, int N> struct Row { T items[N]; }; }

__constant__ Everything table[2][3];
__constant__ float gain;
__device__ Node* root;
__device__ float large[1 << 25];
namespace ns { __device__ int path; }

#define KERNEL extern "C" __global__ void

KERNEL hard(char small, Everything all, const float* data, __half h, __nv_bfloat16 b, bool yes, size_t count) {
    expected = all;
}
KERNEL ignores(Everything all, int n) {}
KERNEL none() {}
KERNEL one(void* any) {}
KERNEL pairs(__half2* many, __nv_bfloat162 one) {}
KERNEL graph(Node node, Leaf leaf, Virtual* object, int** table, Empty empty) { node.rows[0][0] = object->get(); }
KERNEL names(Box box, Self self, Option, System system, Object, Entry, Half, HardModule, NoneArguments) {}
KERNEL keywords(int type, int fn, int For, int in, int K, int k, int addresses, int kernel, int arguments,
                int launcher, int config, int launch_config, int keywords_arguments, int restrict, int a1) {}
KERNEL shared(Holder holder, Disputed disputed, Agreed agreed) {}
KERNEL more_names(LaunchConfig a, HardKernel b) {}
KERNEL path(int) {}
KERNEL kernels(int) {}
KERNEL hard_module(int) {}
KERNEL foo_bar(int) {}
KERNEL fooBar(int) {}
KERNEL cost$(int) {}
KERNEL __launch_bounds__(128) bounded(float* out) {
    extern __shared__ float tile[];
    *out = tile[threadIdx.x];
}

__global__ void overloaded(float*) {}
__global__ void overloaded(__half*) {}
namespace ns {
template <typename T> __global__ void scale(T* x, Row<T, 3> row) {}
template __global__ void scale(float*, Row<float, 3>);
template __global__ void scale(int**, Row<int*, 3>);
}
template <typename... T> __global__ void pack(T... items) {}
#define TEN int, float, char, double, short, bool, long, unsigned, float*, Mode
template __global__ void pack(TEN, TEN, TEN, TEN);

KERNEL files(int) {}
KERNEL choose(int) {}
KERNEL bindings(int) {}
