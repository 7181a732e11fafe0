// What nvcc gives every source without an #include. NVRTC has CUDA's own types and functions built in.
#pragma once

#include "limits.h"
#include "math.h"
#include "stddef.h"
#include "stdlib.h"
