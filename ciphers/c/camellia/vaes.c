#include "../simd/vaes.h"

#include "kernel.h"
