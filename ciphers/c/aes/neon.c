#include "../simd/neon.h"

#include "kernel.h"
