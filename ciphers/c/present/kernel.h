/* PRESENT, bit-sliced: a byte holds one bit from each of eight blocks. Row i has bit i of the 16
 * nibbles, and the permutation comes down to zipping the rows twice. */
#ifdef CH_SIMD
#include "block.h"

#define ROWS 4
#define GROUPS (CH_WIDTH == 64 ? 4 : 3)
#include "../simd/slices.h"

typedef struct {
    word rows[(ROUNDS + 1) * 4];
#ifdef __x86_64__
    u8x16 nibbles[ROUNDS + 1];
#endif
    u8x16 wide[ROUNDS + 1][ROWS];
} keys;

#ifdef __x86_64__
#include "nibbles.h"
#define chain_sliced chain_nibbles
#else
#define keep_nibbles(k, round, block)
#endif

/* Swaps one bit of the row's number with one of the bit's number in its byte. */
CH_INLINE void trade_bit(u8v x[ROWS], int row_bit, int by, uint8_t mask) {
    CH_UNROLL(4) for (int i = 0; i < ROWS; i++) {
        if (!(i & row_bit)) {
            u16v a = (u16v)x[i], b = (u16v)x[i + row_bit];
            SWAP_BITS(a, b, by, (uint16_t)(mask * 0x101));
            x[i] = (u8v)a, x[i + row_bit] = (u8v)b;
        }
    }
}

/* Swaps the high bit of the row's number with that of the byte's number in its lane. */
CH_INLINE void trade_halves(u8v x[ROWS]) {
    CH_UNROLL(2) for (int i = 0; i < 2; i++) {
        u8v low = ch_zip_low(64, x[i], x[i + 2]);
        x[i + 2] = ch_zip_high(64, x[i], x[i + 2]), x[i] = low;
    }
}

/* Nibble 4a + b lies in byte 4b + a of a lane. */
CH_INLINE void slice(u8v x[ROWS]) {
    const u8x16 order = {7, 5, 3, 1, 15, 13, 11, 9, 6, 4, 2, 0, 14, 12, 10, 8};
    trade_bit(x, 2, 4, 0x0F), trade_halves(x), trade_bit(x, 2, 2, 0x33), trade_bit(x, 1, 1, 0x55);
    EACH_ROW(i) x[i] = ch_shuffle(x[i], ch_lanes(order));
}

CH_INLINE void unslice(u8v x[ROWS]) {
    const u8x16 order = {11, 3, 10, 2, 9, 1, 8, 0, 15, 7, 14, 6, 13, 5, 12, 4};
    EACH_ROW(i) x[i] = ch_shuffle(x[i], ch_lanes(order));
    trade_bit(x, 1, 1, 0x55), trade_bit(x, 2, 2, 0x33), trade_halves(x), trade_bit(x, 2, 4, 0x0F);
}

static void keep_all(void *schedule, uint8_t round, const uint8_t *block) {
    keys *k = schedule;
    keep_rows(k->rows, round, block);
    keep_nibbles(k, round, block);
    u8v x[ROWS];
    EACH_ROW(i) x[i] = (u8v)((u64v){0} + ch_load64_le(block));
    slice(x);
    EACH_ROW(i) ch_copy(&k->wide[round][i], &x[i], 16);
}

CH_INLINE void add_wide_key(u8v x[][ROWS], int groups, const void *schedule, int round) {
    const u8x16 *k = ((const keys *)schedule)->wide[round];
    EACH_ROW(i) EACH_GROUP(g, groups) x[g][i] ^= ch_lanes(k[i]);
}

CH_INLINE void encrypt_groups(const void *schedule, u8v x[][ROWS], int groups) {
    add_wide_key(x, groups, schedule, 0);
    for (int round = 1; round <= ROUNDS; round++) {
        EACH_GROUP(g, groups) {
            SUBSTITUTE(x[g]);
            ZIP_ROWS(8, x[g], 2);
        }
        add_wide_key(x, groups, schedule, round);
    }
}

CH_INLINE void decrypt_groups(const void *schedule, u8v x[][ROWS], int groups) {
    for (int round = ROUNDS; round; round--) {
        add_wide_key(x, groups, schedule, round);
        EACH_GROUP(g, groups) {
            ZIP_ROWS(8, x[g], 4);
            UNSUBSTITUTE(x[g]);
        }
    }
    add_wide_key(x, groups, schedule, 0);
}

#include "../simd/sliced.h"

PRESENT(80, CH_SIMD, keep_all, .schedule_size = sizeof(keys), SLICED_FIELDS);
PRESENT(128, CH_SIMD, keep_all, .schedule_size = sizeof(keys), SLICED_FIELDS);

CH_SIMD_END
#endif
