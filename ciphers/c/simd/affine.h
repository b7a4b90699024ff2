/* S-boxes that are an inversion in AES's field between affine maps, in constant time.
 *
 *     CH_AFFINE_MAP(name, matrix, constant)     name(x) = matrix x + constant
 *     CH_INVERSE_MAP(name, matrix, constant)    name(x) = matrix (1 / x) + constant
 *
 * Each defines `name` for a vector of bytes and `name16` for one lane. As in GFNI, the matrix's top
 * byte is the row that gives bit 0. Without GFNI, a map is two look-ups of nibbles, and the
 * inversion is an AES round whose own affine map those look-ups undo. For one lane it leaves
 * ShiftRows for the caller to undo: byte i of the result is at CH_INVERSE_PLACE(i). */

#ifdef CH_GFNI
#define CH_INVERSE_PLACE(i) (i)
#define BYTE_MAP(name, operation, matrix, constant)                                                \
    CH_INLINE u8v name(u8v x) {                                                                    \
        return CH_GFNI(operation, x, matrix, constant);                                            \
    }                                                                                              \
    CH_INLINE u8x16 name##16(u8x16 x) {                                                            \
        return CH_GFNI16(operation, x, matrix, constant);                                          \
    }
#define CH_AFFINE_MAP(name, matrix, constant) BYTE_MAP(name, affine, matrix, constant)
#define CH_INVERSE_MAP(name, matrix, constant) BYTE_MAP(name, affineinv, matrix, constant)
#else
#define ROW(m, x, i) (__builtin_parity((uint64_t)(m) >> 8 * (7 - i) & (x)&255) << i)
#define TIMES(m, x)                                                                                \
    (ROW(m, x, 0) | ROW(m, x, 1) | ROW(m, x, 2) | ROW(m, x, 3) | ROW(m, x, 4) | ROW(m, x, 5) |     \
     ROW(m, x, 6) | ROW(m, x, 7))
/* The image of each nibble, from the images of its four bits. */
#define IF_BIT(i, image) (-(CH_IOTA >> i & 1) & (uint8_t)(image))
#define NIBBLES(m, a, b, c, d)                                                                     \
    (IF_BIT(0, TIMES(m, a)) ^ IF_BIT(1, TIMES(m, b)) ^ IF_BIT(2, TIMES(m, c)) ^                    \
     IF_BIT(3, TIMES(m, d)))
#define CH_INVERSE_PLACE(i) ((i)*13 & 15)

CH_INLINE u8v aes_sbox(u8v x) {
    return ch_aes_last_round(ch_shuffle(x, ch_lanes(CH_INVERSE_PLACE(CH_IOTA))), (u8v){0});
}

CH_INLINE u8x16 aes_sbox16(u8x16 x) {
    return ch_aes_last_round16(x, (u8x16){0});
}

#define BYTE_MAP(name, first, first16, low, high)                                                  \
    CH_INLINE u8v name(u8v x) {                                                                    \
        x = first(x);                                                                              \
        return ch_shuffle(ch_lanes(low), x & 15) ^ ch_shuffle(ch_lanes(high), x >> 4);             \
    }                                                                                              \
    CH_INLINE u8x16 name##16(u8x16 x) {                                                            \
        x = first16(x);                                                                            \
        return ch_shuffle16(low, x & 15) ^ ch_shuffle16(high, x >> 4);                             \
    }
#define CH_AFFINE_MAP(name, m, constant)                                                           \
    BYTE_MAP(name, , , NIBBLES(m, 1, 2, 4, 8) ^ (uint8_t)(constant), NIBBLES(m, 16, 32, 64, 128))
/* The bytes here are the columns and the constant of the inverse of AES's affine map. */
#define CH_INVERSE_MAP(name, m, constant)                                                          \
    BYTE_MAP(name, aes_sbox, aes_sbox16,                                                           \
             NIBBLES(m, 0x4a, 0x94, 0x29, 0x52) ^ (uint8_t)(TIMES(m, 0x05) ^ (constant)),          \
             NIBBLES(m, 0xa4, 0x49, 0x92, 0x25))
#endif

/* name(x) = after (1 / (before x + offset)) + constant, for a vector of bytes. With no AES
 * instructions, both maps merge into the look-ups of the inversion. */
#if CH_AES
#define CH_SBOX(name, before, offset, after, constant)                                             \
    CH_AFFINE_MAP(name##_before, before, offset)                                                   \
    CH_INVERSE_MAP(name##_after, after, constant)                                                  \
    CH_INLINE u8v name(u8v x) {                                                                    \
        return name##_after(name##_before(x));                                                     \
    }
#else
#define COLUMN_OF(m, i) ((uint64_t)TIMES(m, 1 << i) << 8 * i)
#define COLUMNS(m)                                                                                 \
    (COLUMN_OF(m, 0) | COLUMN_OF(m, 1) | COLUMN_OF(m, 2) | COLUMN_OF(m, 3) | COLUMN_OF(m, 4) |     \
     COLUMN_OF(m, 5) | COLUMN_OF(m, 6) | COLUMN_OF(m, 7))
#define CH_SBOX(name, before, offset, after, constant)                                             \
    CH_INLINE u8v name(u8v x) {                                                                    \
        return aes_map_inverse(COLUMNS(after), aes_map_and_invert(COLUMNS(before), offset, x)) ^   \
               constant;                                                                           \
    }
#endif
