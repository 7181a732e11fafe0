// Pre-included in every compile.

// libcu++ spells the macros of the C headers otherwise, and sources that were written for NVRTC define their own.
#pragma nv_diag_suppress 47

// NVRTC names a file's private symbols after its first external definition, or else after the time and its process.
extern "C" __device__ void ptxbuild_anchor() {}

// Those that nvcc gives with SOURCE_DATE_EPOCH=0. NVRTC's own cannot be redefined, so the source is made to say these.
#define _pDATE__ "Jan  1 1970"
#define _pTIME__ "00:00:00"
#define __TIMESTAMP__ "Thu Jan  1 00:00:00 1970"

// The host compiler defines these for nvcc. Without them, a test of the byte order would hold for any.
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __CHAR_BIT__ 8
#define __SIZEOF_POINTER__ 8
#ifdef __CUDACC_RTC_INT128__
#define __SIZEOF_INT128__ 16
#endif

#include <cuda_runtime.h>
