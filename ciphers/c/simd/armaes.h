/* NEON with the AES instructions of ARMv8: of the Raspberry Pis, only the 5. */
#define ARM_AES 1
#define CH_SIMD_NAME armaes
#include "arm.h"
