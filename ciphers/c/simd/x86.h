/* The intrinsics of AVX2 and AVX-512. Include aesni.h, avx2.h, vaes.h or avx512.h. */
#include <immintrin.h>

#ifdef __clang__
#define CH_SIMD_BEGIN(set)                                                                         \
    CH_PRAGMA(clang attribute push(__attribute__((target(set))), apply_to = function))
#define CH_SIMD_END CH_PRAGMA(clang attribute pop)
#else
#define CH_SIMD_BEGIN(set) CH_PRAGMA(GCC target(set))
#define CH_SIMD_END
#endif
CH_SIMD_BEGIN(CH_TARGET)

#include "vector.h"

#if CH_WIDTH == 64
#define X86(name) _mm512_##name
typedef __m512i x86_vector;
#elif CH_WIDTH == 32
#define X86(name) _mm256_##name
typedef __m256i x86_vector;
#else
#define X86(name) _mm_##name
typedef __m128i x86_vector;
#endif
#define X86_CALL(name, a, b) X86(name)((x86_vector)(a), (x86_vector)(b))

/* Each of these works within 16-byte lanes, so a kernel is the same at any width. */

CH_INLINE u8v ch_lanes(u8x16 lane) {
#if CH_WIDTH == 64
    return (u8v)_mm512_broadcast_i32x4((__m128i)lane);
#elif CH_WIDTH == 32
    return (u8v)_mm256_broadcastsi128_si256((__m128i)lane);
#else
    return lane;
#endif
}

/* table[index] for each byte. An index is under 16, or has its top bit set and gives 0. */
CH_INLINE u8v ch_shuffle(u8v table, u8v index) {
    return (u8v)X86_CALL(shuffle_epi8, table, index);
}

CH_INLINE u8x16 ch_shuffle16(u8x16 table, u8x16 index) {
    return (u8x16)_mm_shuffle_epi8((__m128i)table, (__m128i)index);
}

/* Interleaves the elements, of 8, 16, 32 or 64 bits, of the low or high half of each lane. */
#define ch_zip_low(bits, a, b) ((__typeof__(a))X86_CALL(unpacklo_epi##bits, a, b))
#define ch_zip_high(bits, a, b) ((__typeof__(a))X86_CALL(unpackhi_epi##bits, a, b))

/* AES rounds as x86 has them: ShiftRows, SubBytes, MixColumns unless last, then the key.
 * ch_aes_round16 takes one block and ch_aes_round a whole vector. */
#define CH_AES 1
#if CH_WIDTH == 16
#define X86_AES_WIDE(instruction, x, key) X86_CALL(instruction##_si128, x, key)
#elif CH_NEEDS_VAES
#define X86_AES_WIDE(instruction, x, key) X86_CALL(instruction##_epi128, x, key)
#else
#define X86_AES_HALF(instruction, x, key, half)                                                    \
    _mm_##instruction##_si128(_mm256_extracti128_si256((__m256i)x, half),                          \
                              _mm256_extracti128_si256((__m256i)key, half))
#define X86_AES_WIDE(instruction, x, key)                                                          \
    _mm256_set_m128i(X86_AES_HALF(instruction, x, key, 1), X86_AES_HALF(instruction, x, key, 0))
#endif
#define X86_AES(name, instruction)                                                                 \
    CH_INLINE u8x16 name##16(u8x16 x, u8x16 key) {                                                 \
        return (u8x16)_mm_##instruction##_si128((__m128i)x, (__m128i)key);                         \
    }                                                                                              \
    CH_INLINE u8v name(u8v x, u8v key) {                                                           \
        return (u8v)X86_AES_WIDE(instruction, x, key);                                             \
    }
X86_AES(ch_aes_round, aesenc)
X86_AES(ch_aes_last_round, aesenclast)
X86_AES(ch_aes_inverse_round, aesdec)
X86_AES(ch_aes_inverse_last_round, aesdeclast)

#if CH_WIDTH == 64
/* An affine map of each byte or, with `operation` affineinv, of its inverse in AES's field. */
#define CH_GFNI(operation, x, matrix, constant)                                                    \
    (u8v) _mm512_gf2p8##operation##_epi64_epi8((__m512i)(x), _mm512_set1_epi64(matrix), constant)
#define CH_GFNI16(operation, x, matrix, constant)                                                  \
    (u8x16) _mm_gf2p8##operation##_epi64_epi8((__m128i)(x), _mm_set1_epi64x(matrix), constant)
#endif

#include "batch.h"
