/* What the rounds of sliced kernels share. Define ROWS, the vectors in a group, before this. */

#define EACH_GROUP(g, groups) CH_UNROLL(8) for (int g = 0; g < (groups); g++)
#define EACH_ROW(i) CH_UNROLL(8) for (int i = 0; i < ROWS; i++)

/* Number the elements of a lane across all rows. Each zip rotates those numbers left by a bit. */
#define ZIP_ROWS(bits, x, times)                                                                   \
    CH_UNROLL(4) for (int zip_ = 0; zip_ < (times); zip_++) CH_ZIP_ROWS(bits, x, ROWS)

/* Keys are stored as wide as 32 bits, since a load spreads those at no cost. */
CH_INLINE u8v spread(uint32_t key) {
    return (u8v)((u32v){0} + key);
}
