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

// In C++, integers and arguments of mixed types are taken as doubles. NVRTC would take some as floats, and refuse others.
namespace __ptxbuild {
template <class _T> struct __number {};
#define __PTXBUILD_NUMBER(type) template <> struct __number<type> { typedef double __promoted; };
#define __PTXBUILD_SIGNS(type) __PTXBUILD_NUMBER(signed type) __PTXBUILD_NUMBER(unsigned type)
__PTXBUILD_NUMBER(float) __PTXBUILD_NUMBER(double) __PTXBUILD_NUMBER(bool) __PTXBUILD_NUMBER(char)
__PTXBUILD_SIGNS(char) __PTXBUILD_SIGNS(short) __PTXBUILD_SIGNS(int) __PTXBUILD_SIGNS(long) __PTXBUILD_SIGNS(long long)
template <class _T> using __double = typename __number<_T>::__promoted;
}
#define __PTXBUILD_WHOLE(name) \
    template <class _A> __device__ inline __ptxbuild::__double<_A> name(_A __a) { return ::name((double)__a); }
__PTXBUILD_WHOLE(acos) __PTXBUILD_WHOLE(acosh) __PTXBUILD_WHOLE(asin) __PTXBUILD_WHOLE(asinh) __PTXBUILD_WHOLE(atan)
__PTXBUILD_WHOLE(atanh) __PTXBUILD_WHOLE(cbrt) __PTXBUILD_WHOLE(ceil) __PTXBUILD_WHOLE(cos) __PTXBUILD_WHOLE(cosh)
__PTXBUILD_WHOLE(erf) __PTXBUILD_WHOLE(erfc) __PTXBUILD_WHOLE(exp) __PTXBUILD_WHOLE(exp2) __PTXBUILD_WHOLE(expm1)
__PTXBUILD_WHOLE(fabs) __PTXBUILD_WHOLE(floor) __PTXBUILD_WHOLE(lgamma) __PTXBUILD_WHOLE(log) __PTXBUILD_WHOLE(log10)
__PTXBUILD_WHOLE(log1p) __PTXBUILD_WHOLE(log2) __PTXBUILD_WHOLE(logb) __PTXBUILD_WHOLE(nearbyint) __PTXBUILD_WHOLE(rint)
__PTXBUILD_WHOLE(round) __PTXBUILD_WHOLE(sin) __PTXBUILD_WHOLE(sinh) __PTXBUILD_WHOLE(sqrt) __PTXBUILD_WHOLE(tan)
__PTXBUILD_WHOLE(tanh) __PTXBUILD_WHOLE(tgamma) __PTXBUILD_WHOLE(trunc)
#define __PTXBUILD_MIXED(name)                                                                  \
    template <class _A, class _B, class = __ptxbuild::__double<_A>>                             \
    __device__ inline __ptxbuild::__double<_B> name(_A __a, _B __b) { return ::name((double)__a, (double)__b); }
__PTXBUILD_MIXED(atan2) __PTXBUILD_MIXED(copysign) __PTXBUILD_MIXED(fdim) __PTXBUILD_MIXED(fmax) __PTXBUILD_MIXED(fmin)
__PTXBUILD_MIXED(fmod) __PTXBUILD_MIXED(hypot) __PTXBUILD_MIXED(nextafter) __PTXBUILD_MIXED(pow) __PTXBUILD_MIXED(remainder)
template <class _A, class _B, class _C, class = __ptxbuild::__double<_A>, class = __ptxbuild::__double<_B>>
__device__ inline __ptxbuild::__double<_C> fma(_A __a, _B __b, _C __c) { return ::fma((double)__a, (double)__b, (double)__c); }

// NVRTC also has a pow(float, int) that gives a float, and no overload can beat it. So such a call is made ambiguous,
// and ptxbuild then compiles again with a macro in its place.
namespace __ptxbuild_twin { __device__ double pow(float, int); }
using namespace __ptxbuild_twin;
namespace std { using __ptxbuild_twin::pow; }
#ifdef __PTXBUILD_OWN_POW
__device__ inline float __ptxbuild_pow(float __a, float __b) { return ::pow(__a, __b); }
template <class _A, class _B> __device__ inline __ptxbuild::__double<_B> __ptxbuild_pow(_A __a, _B __b) {
    return ::pow((double)__a, (double)__b);
}
namespace std { using ::__ptxbuild_pow; }
#define pow(...) __ptxbuild_pow(__VA_ARGS__)
#endif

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
