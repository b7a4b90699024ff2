/* AVX2 and AES-NI: Intel since Haswell, AMD since Zen. */
#include "../cipher.h"

#ifdef __x86_64__
#define CH_SIMD avx2
#define CH_NEEDS (CH_AVX2)
#define CH_NEEDS_VAES 0
#define CH_WIDTH 32
#define CH_TARGET "avx2,aes,bmi,bmi2"
#include "x86.h"
#endif
