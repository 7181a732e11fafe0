// NVRTC has the functions built in.
#pragma once

#define INFINITY __INFINITY__
#define NAN __NAN__
#define HUGE_VALF __INFINITY__
#define HUGE_VAL ((double)__INFINITY__)

#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476

#define __PTXBUILD_USE(name) using ::name; using ::name##f;
// NVRTC's own return an `int`.
#define __PTXBUILD_TEST(name) template <class _T> __device__ inline bool name(_T x) { return ::name(x); }

namespace std {
__PTXBUILD_USE(acos) __PTXBUILD_USE(acosh) __PTXBUILD_USE(asin) __PTXBUILD_USE(asinh) __PTXBUILD_USE(atan)
__PTXBUILD_USE(atan2) __PTXBUILD_USE(atanh) __PTXBUILD_USE(cbrt) __PTXBUILD_USE(ceil) __PTXBUILD_USE(copysign)
__PTXBUILD_USE(cos) __PTXBUILD_USE(cosh) __PTXBUILD_USE(erf) __PTXBUILD_USE(erfc) __PTXBUILD_USE(exp)
__PTXBUILD_USE(exp2) __PTXBUILD_USE(expm1) __PTXBUILD_USE(fabs) __PTXBUILD_USE(fdim) __PTXBUILD_USE(floor)
__PTXBUILD_USE(fma) __PTXBUILD_USE(fmax) __PTXBUILD_USE(fmin) __PTXBUILD_USE(fmod) __PTXBUILD_USE(frexp)
__PTXBUILD_USE(hypot) __PTXBUILD_USE(ilogb) __PTXBUILD_USE(ldexp) __PTXBUILD_USE(lgamma) __PTXBUILD_USE(llrint)
__PTXBUILD_USE(llround) __PTXBUILD_USE(log) __PTXBUILD_USE(log10) __PTXBUILD_USE(log1p) __PTXBUILD_USE(log2)
__PTXBUILD_USE(logb) __PTXBUILD_USE(lrint) __PTXBUILD_USE(lround) __PTXBUILD_USE(modf) __PTXBUILD_USE(nan)
__PTXBUILD_USE(nearbyint) __PTXBUILD_USE(nextafter) __PTXBUILD_USE(pow) __PTXBUILD_USE(remainder)
__PTXBUILD_USE(remquo) __PTXBUILD_USE(rint) __PTXBUILD_USE(round) __PTXBUILD_USE(scalbln) __PTXBUILD_USE(scalbn)
__PTXBUILD_USE(sin) __PTXBUILD_USE(sinh) __PTXBUILD_USE(sqrt) __PTXBUILD_USE(tan) __PTXBUILD_USE(tanh)
__PTXBUILD_USE(tgamma) __PTXBUILD_USE(trunc)
using ::abs;
__PTXBUILD_TEST(isfinite) __PTXBUILD_TEST(isinf) __PTXBUILD_TEST(isnan) __PTXBUILD_TEST(signbit)
}
