#include "../simd/aesni.h"

#include "kernel.h"
