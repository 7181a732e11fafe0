#pragma once

#include "stddef.h"

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

// glibc's has these too, and kernels rely on that.
#ifdef __LP64__
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
#ifdef __PTXBUILD_LONG_LONG
typedef long long int64_t;
#else
typedef long int64_t;
#endif
#endif

namespace std { using ::abs; using ::free; using ::labs; using ::llabs; using ::malloc; using ::memcpy; using ::memset; }
