#include "../simd/avx2.h"

#include "kernel.h"
