/* HIGHT, byte-sliced: row i holds byte i of every block. */
#ifdef CH_SIMD
#include "../tables.h"
#include "block.h"

#define ROWS 8
#define GROUPS (CH_WIDTH == 64 ? 2 : 1)
#include "../simd/slices.h"

typedef struct {
    word serial[STEPS * STEP_WORDS];
    uint32_t wide[STEPS * 4];
} keys;

static void expand_wide(void *schedule, const uint8_t *key) {
    keys *k = schedule;
    expand_key(k->serial, key);
    for (int i = 0; i < STEPS * 4; i++) {
        word pair = k->serial[i / 4 * STEP_WORDS + i % STEP_WORDS];
        k->wide[i] = (uint8_t)(pair >> i % 4 / STEP_WORDS * 16) * 0x01010101u;
    }
}

#define F0_HIGH(n) F0((n) << 4)
#define F1_HIGH(n) F1((n) << 4)
#define f0_vector(x) by_nibbles((u8x16){CH_TABLE16(F0, 0)}, (u8x16){CH_TABLE16(F0_HIGH, 0)}, x)
#define f1_vector(x) by_nibbles((u8x16){CH_TABLE16(F1, 0)}, (u8x16){CH_TABLE16(F1_HIGH, 0)}, x)
#define add_vector(a, b) ((a) + (b))
#define subtract_vector(a, b) ((a) - (b))
#define xor_vector(a, b) ((a) ^ (b))
#define wrap_vector(x) (x)
#define key_vector spread

CH_INLINE void slice(u8v x[ROWS]) {
    ZIP_ROWS(8, x, 4);
}

CH_INLINE void unslice(u8v x[ROWS]) {
    ZIP_ROWS(8, x, 3);
}

CH_INLINE void encrypt_groups(const void *schedule, u8v x[][ROWS], int groups) {
    const uint32_t *k = ((const keys *)schedule)->wide;
    ENCRYPT_ROUNDS(EACH_GROUP(g, groups), 8, x[g], k, vector);
}

CH_INLINE void decrypt_groups(const void *schedule, u8v x[][ROWS], int groups) {
    const uint32_t *k = ((const keys *)schedule)->wide;
    DECRYPT_ROUNDS(EACH_GROUP(g, groups), 8, x[g], k, vector);
}

#include "../simd/sliced.h"

CH_CIPHER(hight, CH_SIMD, .constant_time = true, .key_size = 16, .schedule_size = sizeof(keys),
          .expand_key = expand_wide, SLICED_FIELDS(chain_blocks));

CH_SIMD_END
#endif
