/* AVX-512 with VAES and GFNI: Intel since Ice Lake, AMD since Zen 4. */
#include "../cipher.h"

#ifdef __x86_64__
#define CH_SIMD avx512
#define CH_NEEDS (CH_AVX2 | CH_VAES | CH_AVX512)
#define CH_NEEDS_VAES 1
#define CH_WIDTH 64
#define CH_TARGET "avx2,aes,bmi,bmi2,vaes,avx512f,avx512bw,avx512vl,avx512vbmi,gfni"
#include "x86.h"
#endif
