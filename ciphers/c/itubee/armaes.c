#include "../simd/armaes.h"

#include "kernel.h"
