//! Edits of a kernel, each with the refusal that it must get.

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub source: &'static str,
    pub old: &'static str,
    pub new: &'static str,
    /// `code: a part of the message`.
    pub refusal: &'static str,
}

impl Case {
    pub fn source_path(&self) -> String {
        format!("gpu/{}.cu", self.name)
    }

    pub fn ptx_path(&self) -> String {
        format!("ptx/{}.ptx", self.name)
    }
}

const fn case(
    name: &'static str,
    source: &'static str,
    [old, new]: [&'static str; 2],
    refusal: &'static str,
) -> Case {
    Case { name, source, old, new, refusal }
}

pub const RELOCATABLE: &str = "[[override]]\nkernels = [\"rdc_*\"]\nflags = [\"-rdc=true\"]\n";

const CROP: &str = r#"
struct Params { int w, h; };
struct Tile { int x, y; };
struct Levels { float low, high; };
struct Large { int cells[50]; };
enum Mode { Fast, Exact };
__constant__ Levels levels;
__device__ int counter;
__device__ int preset = 1;
extern "C" __global__ void crop(int rows, int cols, float* out, size_t step, Params p, Tile* tile, Mode mode, Large large) {
    __shared__ int cache[32];
    cache[threadIdx.x] = tile->x;
    __syncthreads();
    *out = rows + cache[cols] + p.w + levels.low + preset;
}
"#;

const BASES: &str = r#"
struct Base { int count; float gain; };
struct Derived : Base { unsigned low : 3, high : 9; };
extern "C" __global__ void k(Derived d, float* x) { *x = d.count + d.gain + d.low + d.high; }
"#;

/// Only one of the two structs ever reaches the interface.
const CONSTANT: &str = r#"
extern "C" { __constant__ const float table[4] = {1, 2}; }
extern "C" __global__ void k(float* x) { *x = table[threadIdx.x]; }
"#;

const TWINS: &str = r#"
struct fp16 { short bits; };
struct bf16 { short bits; };
template <int Fraction> struct Fixed { int raw; };
namespace metres { struct Length { float value; }; }
namespace feet { struct Length { float value; }; }
template <int Rows, int Columns, class T, bool> struct Tile { float all[Rows * Columns]; };
struct Length { float value; };
struct alignas(8) Point { int x, y; };
extern "C" __global__ void k(fp16* a, Fixed<8> b, metres::Length c) { a->bits = b.raw + c.value; }
extern "C" __global__ void more(Tile<2, 3, double, true> t, Length plain, int2 at) {}
"#;

const ALIGNED: &str = r#"
struct Quad { float a, b, c, d; };
typedef Quad Alias;
enum class Label : unsigned char { Sky };
struct Pixel { union { Label label; short other; }; };
extern "C" __global__ void k(Alias* q, Pixel p) { q->a = int(p.label); }
"#;

const TABLES: &str = r#"
struct Gains { int count = 0; float gain = 1; };
__constant__ Gains gains;
__constant__ const float table[2] = {1, 2};
extern "C" __global__ void k(float* x, int i) { *x = table[i] * gains.gain + sinf(x[1]); }
"#;

const LIBRARY: &str =
    r#"extern "C" __device__ float twice(float x, int a, int b) { return 2 * x; }"#;

#[rustfmt::skip]
pub const SEEN_IN_PTX: &[Case] = &[
    case("variable_added", CROP, ["__device__ int counter", "__constant__ float gain; __device__ int counter"], "variable-changed: gain"),
    case("variable_removed", CROP, ["__device__ int counter;", ""], "variable-changed: counter"),
    case("variable_renamed", CROP, ["levels", "limits"], "variable-changed: levels"),
    case("variable_resized", CROP, ["low, high", "low, high, middle"], "variable-changed: levels"),
    case("preset_renamed", CROP, ["preset", "start"], "variable-changed: preset: it is gone"),
    case("preset_resized", CROP, ["int preset", "short preset"], "variable-changed: shrank"),
    case("preset_unset", CROP, ["preset = 1", "preset"], "variable-changed: no initial value"),
    case("dynamic_shared", CROP, ["__shared__ int cache[32]", "extern __shared__ int cache[]"], "signature-changed: dynamic shared memory"),
    case("rdc_added", LIBRARY, ["}", "} __device__ int other() { return 1; }"], "entry-added: other"),
    case("rdc_removed", LIBRARY, ["extern \"C\"", "static"], "entry-removed: twice"),
    case("rdc_parameter", LIBRARY, ["float x", "double x"], "signature-changed: twice"),
    case("rdc_result", LIBRARY, ["float twice", "double twice"], "signature-changed: twice"),
];

/// PTX shows nothing of the first four.
#[rustfmt::skip]
pub const SEEN_IN_TYPES: &[Case] = &[
    case("traded", CROP, ["int rows, int cols", "int cols, int rows"], "signature-changed: `rows` and `cols` traded places"),
    case("pointer_for_integer", CROP, ["size_t step", "int* step"], "signature-changed: `step` was `unsigned long long`, and is `int*` now"),
    case("half_for_float", "#include <cuda_fp16.h>\nextern \"C\" __global__ void k(float* x) {}", ["float*", "half*"], "signature-changed: `x` was `float*`, and is `__half*` now"),
    case("fields_traded", CROP, ["int w, h", "int h, w"], "signature-changed: `w` and `h` traded places"),
    case("struct_grew", CROP, ["w, h;", "w, h; double more;"], "signature-changed: `Params` grew from 8 to 16 bytes: field `more` is new"),
    case("pointee_changed", CROP, ["int x, y", "int x; float y"], "signature-changed: `y` was `int`, and is `float` now"),
    case("sign_changed", CROP, ["int rows", "unsigned rows"], "signature-changed: `rows` was `int`, and is `unsigned int` now"),
    case("enum_renumbered", CROP, ["Fast, Exact", "Exact, Fast"], "signature-changed: `Fast` was 0, and is 1 now"),
    case("variable_fields_traded", CROP, ["low, high", "high, low"], "variable-changed: `low` and `high` traded places"),
    case("variable_retyped", CROP, ["int counter", "unsigned counter"], "variable-changed: was `int`, and is `unsigned int` now"),
    case("defaults_traded", TABLES, ["int count = 0; float gain = 1;", "float gain = 1; int count = 0;"], "variable-changed: traded places"),
    case("made_const", CROP, ["__device__ int preset", "extern __device__ const int preset"], "variable-changed: preset"),
    case("base_traded", BASES, ["int count; float gain;", "float gain; int count;"], "signature-changed: traded places"),
    case("bits_widened", BASES, ["low : 3", "low : 4"], "signature-changed: `low` has other bits"),
    case("twin", TWINS, ["fp16* a", "bf16* a"], "signature-changed: `bf16` counts as another type"),
    case("twin_by_argument", TWINS, ["Fixed<8>", "Fixed<16>"], "signature-changed: `Fixed<16>` counts as another type"),
    case("twin_by_namespace", TWINS, ["metres::", "feet::"], "signature-changed: `feet::Length` counts as another type"),
    case("twin_transposed", TWINS, ["2, 3", "3, 2"], "signature-changed: another type"),
    case("twin_by_keyword", TWINS, ["double", "long long"], "signature-changed: another type"),
    case("twin_by_truth", TWINS, ["true", "false"], "signature-changed: another type"),
    case("twin_nested", TWINS, ["Length plain", "feet::Length plain"], "signature-changed: another type"),
    case("twin_of_a_vector", TWINS, ["int2 at", "Point at"], "signature-changed: another type"),
    case("const_waits_for_the_host", CONSTANT, ["const float table[4] = {1, 2}", "float table[4]"], "variable-changed: table"),
    case("aligned", ALIGNED, ["struct Quad", "struct alignas(16) Quad"], "signature-changed: alignment was 4, and is 16"),
    case("member_aligned", ALIGNED, ["float a,", "alignas(8) float a; float"], "signature-changed: alignment was 4, and is 8"),
    case("typedef_aligned", ALIGNED, ["Alias;", "Alias __attribute__((aligned(16)));"], "signature-changed: alignment was 4, and is 16"),
    case("packed", ALIGNED, ["struct Quad", "#pragma pack(2)\nstruct Quad"], "signature-changed: alignment was 4, and is 2"),
    case("enum_signed", ALIGNED, ["unsigned char", "signed char"], "signature-changed: underlying type is signed now"),
    case("rdc_traded", LIBRARY, ["int a, int b", "int b, int a"], "signature-changed: `a` and `b` traded places"),
];

#[rustfmt::skip]
pub const HARMLESS: &[Case] = &[
    case("parameter_renamed", CROP, ["rows", "height"], ""),
    case("constant", CROP, ["Tile* tile", "const Tile* const tile"], ""),
    case("restrict", CROP, ["float* out", "float* __restrict__ out"], ""),
    case("typedef", CROP, ["extern \"C\" __global__ void crop(int", "typedef int count;\nextern \"C\" __global__ void crop(count"], ""),
    case("struct_renamed", CROP, ["Params", "Size"], ""),
    case("enumerator_added", CROP, ["Exact", "Exact, Lazy"], ""),
    case("pointee_no_longer_read", CROP, ["tile->x", "1"], ""),
    case("large_parameter_now_read", CROP, ["p.w", "large.cells[1]"], ""),
    case("grid_constant_now_read", "struct S { int a; };\n__global__ void k(const __grid_constant__ S s, int* x) { *x = 1; }", ["1", "s.a"], ""),
    case("variable_no_longer_read", CROP, [" + levels.low", ""], ""),
    case("preset_added", CROP, ["__device__ int counter", "__constant__ float gain = 2; __device__ int counter"], ""),
    case("preset_given", CROP, ["int counter", "int counter = 5"], ""),
    case("table_renamed", TABLES, ["table", "weights"], ""),
    case("table_grown", TABLES, ["[2] = {1, 2}", "[3] = {1, 2, 3}"], ""),
    case("cudas_table_dropped", TABLES, ["sinf(x[1])", "1"], ""),
    case("alignment_spelled_out", ALIGNED, ["struct Quad", "struct alignas(4) Quad"], ""),
    case("namespace_renamed", TWINS, ["metres", "si"], ""),
    case("static_in_a_function", CROP, ["__syncthreads();", "static int calls; atomicAdd(&calls, 1);"], ""),
    case("dynamic_shared_dropped", "__global__ void k(int* x) { extern __shared__ int s[]; *x = s[1]; }", ["s[1]", "1"], ""),
];
