/* RECTANGLE, with one row of every block in each vector. */
#ifdef CH_SIMD
#include "block.h"

#define ROWS 4
#define GROUPS (CH_WIDTH == 64 ? 4 : 2)
#include "../simd/slices.h"

#define key_vector spread

CH_INLINE u8v rotate_vector(u8v x, int by) {
    return (u8v)((u16v)x << by | (u16v)x >> (16 - by));
}

CH_INLINE void slice(u8v x[ROWS]) {
    ZIP_ROWS(16, x, 3);
}

CH_INLINE void unslice(u8v x[ROWS]) {
    ZIP_ROWS(16, x, 2);
}

CH_INLINE void encrypt_groups(const void *schedule, u8v x[][ROWS], int groups) {
    const word *k = schedule;
    ENCRYPT_ROUNDS(EACH_GROUP(g, groups), x[g], k, vector)
}

CH_INLINE void decrypt_groups(const void *schedule, u8v x[][ROWS], int groups) {
    const word *k = schedule;
    DECRYPT_ROUNDS(EACH_GROUP(g, groups), x[g], k, vector);
}

#include "../simd/sliced.h"

RECTANGLE(80, CH_SIMD, SLICED_FIELDS);
RECTANGLE(128, CH_SIMD, SLICED_FIELDS);

CH_SIMD_END
#endif
