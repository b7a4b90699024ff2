/* NEON: every Raspberry Pi but the Zero and the first. AES rounds are made of byte shuffles. */
#define ARM_AES 0
#define CH_SIMD_NAME neon
#include "arm.h"
