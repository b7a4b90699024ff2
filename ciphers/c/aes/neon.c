#include "../simd/neon.h"

#ifdef CH_SIMD
/* A round of shuffles is long. Unrolled, a batch would overflow the instruction cache. */
#undef CH_UNROLL
#define CH_UNROLL(times) CH_PRAGMA(GCC unroll 1)
#endif

#include "kernel.h"
