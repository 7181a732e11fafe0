#pragma once

// libcu++, and sources that were written for NVRTC, declare these as `long long`. ptxbuild then follows them.
#if defined(__LP64__) && !defined(__PTXBUILD_LONG_LONG)
#define __PTXBUILD_INT64 long
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL
#define __PTXBUILD_FAST16 long
#define __PTXBUILD_FAST32 long
#else
#define __PTXBUILD_INT64 long long
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
#ifdef __PTXBUILD_LONG_LONG
#define __PTXBUILD_FAST16 short
#else
#define __PTXBUILD_FAST16 int
#endif
#define __PTXBUILD_FAST32 int
#endif

#define __PTXBUILD_INTEGER(name, type) \
    typedef signed type name;          \
    typedef unsigned type u##name;     \
    namespace std { using ::name; using ::u##name; }

__PTXBUILD_INTEGER(int8_t, char)
__PTXBUILD_INTEGER(int16_t, short)
__PTXBUILD_INTEGER(int32_t, int)
__PTXBUILD_INTEGER(int64_t, __PTXBUILD_INT64)
__PTXBUILD_INTEGER(int_least8_t, char)
__PTXBUILD_INTEGER(int_least16_t, short)
__PTXBUILD_INTEGER(int_least32_t, int)
__PTXBUILD_INTEGER(int_least64_t, __PTXBUILD_INT64)
__PTXBUILD_INTEGER(int_fast8_t, char)
__PTXBUILD_INTEGER(int_fast16_t, __PTXBUILD_FAST16)
__PTXBUILD_INTEGER(int_fast32_t, __PTXBUILD_FAST32)
__PTXBUILD_INTEGER(int_fast64_t, __PTXBUILD_INT64)
__PTXBUILD_INTEGER(intptr_t, __PTXBUILD_INT64)
__PTXBUILD_INTEGER(intmax_t, __PTXBUILD_INT64)

#define INT8_C(value) value
#define INT16_C(value) value
#define INT32_C(value) value
#define INTMAX_C(value) INT64_C(value)
#define UINT8_C(value) value
#define UINT16_C(value) value
#define UINT32_C(value) value##U
#define UINTMAX_C(value) UINT64_C(value)

#define INT8_MIN (-INT8_MAX - 1)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-INT16_MAX - 1)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX INT64_C(9223372036854775807)
#define UINT64_MAX UINT64_C(18446744073709551615)
#define INT_LEAST8_MIN INT8_MIN
#define INT_LEAST8_MAX INT8_MAX
#define UINT_LEAST8_MAX UINT8_MAX
#define INT_LEAST16_MIN INT16_MIN
#define INT_LEAST16_MAX INT16_MAX
#define UINT_LEAST16_MAX UINT16_MAX
#define INT_LEAST32_MIN INT32_MIN
#define INT_LEAST32_MAX INT32_MAX
#define UINT_LEAST32_MAX UINT32_MAX
#define INT_LEAST64_MIN INT64_MIN
#define INT_LEAST64_MAX INT64_MAX
#define UINT_LEAST64_MAX UINT64_MAX
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
