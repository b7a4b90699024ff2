/* AVX2 with AES rounds on whole vectors: Zen 3 and Alder Lake. */
#include "../cipher.h"

#ifdef __x86_64__
#define CH_SIMD vaes
#define CH_NEEDS (CH_AVX2 | CH_VAES)
#define CH_NEEDS_VAES 1
#define CH_WIDTH 32
#define CH_TARGET "avx2,aes,bmi,bmi2,vaes"
#include "x86.h"
#endif
