// Every kind of type that a host can meet.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

typedef float real;
namespace geo {
struct Point { real x, y; };
template <class T, int N> struct Row { T cells[N]; };
enum class Axis : unsigned char { X, Y = 200 };
__constant__ Point origin;
template <class T> __global__ void scale(T *x, T by) { *x *= by; }
template __global__ void scale<float>(float *, float);
}
namespace {
struct Hidden { int a; };
}
namespace other {
struct Point { int z; };
}
template <size_t N, bool B, short S, class T> struct Sized { T t[N]; };
template <geo::Axis A> struct Along { int n; };
template <char C> struct Letter { int n; };
enum Mode { Off, On, Back = -1 };
enum Wide : unsigned long long { Top = 1ull << 63 };
enum Mask : unsigned { High = 0x80000000u };
typedef struct { int w, h; } Size;
typedef enum { Red, Green } Colour;
struct Empty {};
struct Base { int id; char tag; };
struct Other { double weight; };
struct Derived : Base, Empty, Other { short own; static int shared; __device__ int get() { return own; } };
struct Flags { unsigned a : 3, b : 7; int : 0; int c : 2; bool on : 1; long long far : 40; };
union Word { float f; unsigned u; unsigned char bytes[4]; };
struct Nested {
    struct { int a, b; };
    union { int i; float f; };
    struct { char c; } named;
    enum { First, Second } which;
    struct Inner { short s; } inner[2][3];
};
struct Node { Node *next; int value; };
struct Untouched { int a; geo::Point p; };
struct Incomplete;
struct Virtual { int a; __device__ virtual int get() { return a; } };
struct Large { int x[50]; };
struct Flexible { int n; float rest[]; };
struct alignas(32) Aligned { char c; };
#pragma pack(push, 1)
struct Packed { char c; int i; unsigned low : 4, across : 30; };
#pragma pack(pop)

__constant__ float weights[4][2];
__device__ unsigned counter;
__device__ Node *head;
__managed__ int managed;
__constant__ Size never_read;
__device__ struct { int z; } nameless;
__device__ int preset = 3;
__constant__ const short table[2] = {1, 2};

extern "C" {
__global__ void scalars(bool a, char b, signed char c, uint8_t d, short e, uint16_t f, int g, unsigned h,
                        int64_t i, size_t j, float k, double l, __half m, __nv_bfloat16 n, __int128 o,
                        char16_t p, char32_t q) { counter = o; }
__global__ void pointers(const real *__restrict__ in, volatile int *const out, void *any, const void *fixed,
                         float (*rows)[3], int (*call)(int), const int &ref, const char **texts, __half *h,
                         float *const *list, decltype(nullptr) none) { *out = *in + weights[1][1] + geo::origin.x; }
__global__ void unnamed(int, float *, int used) { counter = used + managed + preset + table[used]; }
__global__ void structs(Size size, Empty empty, Derived derived, Flags flags,
                        Word word, Nested nested, Aligned aligned, Packed packed) { counter = derived.get(); }
__global__ void enums(geo::Axis axis, Mode mode, Wide wide, Mask mask, Colour colour) {}
__global__ void vectors(float4 a, int2 b, dim3 c, __half2 d, __nv_bfloat162 *e, uchar3 f, double4 *g) {}
__global__ void pointees(Node *list, Untouched *untouched, Incomplete *incomplete, Virtual *object, Flexible *flexible) {
    head = list->next;
    counter = object->a + flexible->rest[0];
}
__global__ void templates(geo::Row<float, 3> a, geo::Row<geo::Point, 2> b, Sized<2, true, -1, uint64_t> c,
                          Along<geo::Axis::Y> d, Letter<'a'> e, geo::Row<__half, 1> f, other::Point g) {}
__global__ void large(Large ignored, Large used) { counter = used.x[1]; }
__global__ void hidden(Hidden h) {}
__global__ void members(int Base::*field, int (Derived::*method)()) {}
__global__ void grid(const __grid_constant__ Size size) { counter = size.w; }
}
template <class... T> __global__ void pack(T... values) {}
template __global__ void pack<int, geo::Point>(int, geo::Point);
template <class F> __global__ void apply(F f) { counter = f(); }
static __global__ void local(Hidden h) {}
namespace { __global__ void anonymous(Hidden *h) { h->a = 1; } }
void launch(int n, float *p) {
    apply<<<1, 1>>>([=] __device__ { return n + *p; });
    local<<<1, 1>>>({});
    anonymous<<<1, 1>>>(nullptr);
}
__device__ float offered(geo::Point p, const Size &size) { return p.x * size.w; }
