/* AES-NI on single blocks, which Atoms and Celerons have too. */
#include "../cipher.h"

#ifdef __x86_64__
#define CH_SIMD aesni
#define CH_NEEDS CH_AESNI
#define CH_WIDTH 16
#define CH_TARGET "ssse3,aes"
#include "x86.h"
#endif
