#include "../simd/avx512.h"

#include "kernel.h"
