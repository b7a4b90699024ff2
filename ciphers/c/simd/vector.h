/* Vector types of CH_WIDTH bytes, over which tuned code is written once.
 *
 * A family's kernel is a header, wrapped in `#ifdef CH_SIMD` ... `CH_SIMD_END #endif`, that ends
 * in CH_CIPHER(variant, CH_SIMD, .needs = CH_NEEDS, ...). Its avx2.c, avx512.c and neon.c each
 * include one instruction set's header, which is empty on other CPUs, and then the kernel. */

typedef uint8_t u8v __attribute__((vector_size(CH_WIDTH)));
typedef uint16_t u16v __attribute__((vector_size(CH_WIDTH)));
typedef uint32_t u32v __attribute__((vector_size(CH_WIDTH)));
typedef uint64_t u64v __attribute__((vector_size(CH_WIDTH)));
typedef uint8_t u8x16 __attribute__((vector_size(16)));
typedef uint16_t u16x8 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));
typedef uint64_t u64x2 __attribute__((vector_size(16)));

#define CH_LANES (CH_WIDTH / 16)

CH_INLINE u8v ch_load(const void *p) {
    u8v x;
    ch_copy(&x, p, sizeof x);
    return x;
}

CH_INLINE void ch_store(void *p, u8v x) {
    ch_copy(p, &x, sizeof x);
}

CH_INLINE u8x16 ch_load16(const void *p) {
    u8x16 x;
    ch_copy(&x, p, sizeof x);
    return x;
}

CH_INLINE void ch_store16(void *p, u8x16 x) {
    ch_copy(p, &x, sizeof x);
}
