/* The intrinsics of NEON, for 32 and 64 bits. Include neon.h or armaes.h, not this. */
#include "../cipher.h"

/* 32-bit Raspberry Pi OS builds for ARMv6, so NEON is turned on here, for this file's functions.
 * Only the floating-point unit changes: what runs before the CPU check stays ARMv6. Clang cannot
 * do that, and its build has NEON only if the compiler's flags do. */
#if defined(__clang__)
#define ARM_USABLE (__ARM_NEON && (!ARM_AES || __ARM_FEATURE_AES))
#else
#define ARM_USABLE (__ARM_FP && __ARM_ARCH >= 6)
#endif

#if ARM_USABLE
#define CH_SIMD CH_SIMD_NAME
#define CH_NEEDS (CH_NEON | (ARM_AES ? CH_ARM_AES : 0))
#define CH_WIDTH 16
#define CH_SIMD_END

#include <arm_neon.h>

#if defined(__clang__)
#elif defined(__aarch64__) && ARM_AES
#pragma GCC target("+crypto")
#elif ARM_AES
#pragma GCC target("fpu=crypto-neon-fp-armv8")
#elif !defined(__ARM_NEON)
#pragma GCC target("fpu=neon")
#endif

#include "vector.h"

/* These mean what they do in x86.h. A vector is one lane. */

CH_INLINE u8v ch_lanes(u8x16 lane) {
    return lane;
}

#define ch_shuffle16 ch_shuffle

CH_INLINE u8v ch_shuffle(u8v table, u8v index) {
#ifdef __aarch64__
    return (u8v)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)index);
#else
    union {
        u8v whole;
        uint8x8x2_t halves;
    } t = {table};
    return (u8v)vcombine_u8(vtbl2_u8(t.halves, vget_low_u8((uint8x16_t)index)),
                            vtbl2_u8(t.halves, vget_high_u8((uint8x16_t)index)));
#endif
}

#define ARM_ZIP(bits, lanes)                                                                       \
    CH_INLINE u8v arm_zip##bits(u8v a, u8v b, int half) {                                          \
        return (u8v)vzipq_u##bits((uint##bits##x##lanes##_t)a, (uint##bits##x##lanes##_t)b)        \
            .val[half];                                                                            \
    }
ARM_ZIP(8, 16)
ARM_ZIP(16, 8)
ARM_ZIP(32, 4)

CH_INLINE u8v arm_zip64(u8v a, u8v b, int half) {
    uint8x16_t x = (uint8x16_t)a, y = (uint8x16_t)b;
    return (u8v)(half ? vcombine_u8(vget_high_u8(x), vget_high_u8(y))
                      : vcombine_u8(vget_low_u8(x), vget_low_u8(y)));
}

#define ch_zip_low(bits, a, b) ((__typeof__(a))arm_zip##bits((u8v)(a), (u8v)(b), 0))
#define ch_zip_high(bits, a, b) ((__typeof__(a))arm_zip##bits((u8v)(a), (u8v)(b), 1))

#define CH_AES ARM_AES
#if ARM_AES
/* ARM adds its key first. With zero there, the compiler moves the last round's key into it. */
#define ARM_ROUND(name, mix, substitute)                                                           \
    CH_INLINE u8v name(u8v x, u8v key) {                                                           \
        return (u8v)mix(substitute((uint8x16_t)x, vdupq_n_u8(0))) ^ key;                           \
    }
ARM_ROUND(ch_aes_round, vaesmcq_u8, vaeseq_u8)
ARM_ROUND(ch_aes_last_round, , vaeseq_u8)
ARM_ROUND(ch_aes_inverse_round, vaesimcq_u8, vaesdq_u8)
ARM_ROUND(ch_aes_inverse_last_round, , vaesdq_u8)
#else
#include "shuffled_aes.h"
#endif
#define ch_aes_round16 ch_aes_round
#define ch_aes_last_round16 ch_aes_last_round
#define ch_aes_inverse_round16 ch_aes_inverse_round
#define ch_aes_inverse_last_round16 ch_aes_inverse_last_round

#include "batch.h"
#endif
