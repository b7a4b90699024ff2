/* PRESENT's serial work in one small vector, with nibble i in byte i. That shortens the wait for
 * each round where byte shuffles are quick: on x86, and not on a Raspberry Pi. */

CH_INLINE u8x16 to_nibbles(const uint8_t *in) {
    const u8x16 apart = {7, 128, 6, 128, 5, 128, 4, 128, 3, 128, 2, 128, 1, 128, 0, 128};
    u16x8 x = (u16x8)ch_shuffle16((u8x16)(u64x2){ch_load64_le(in)}, apart);
    return (u8x16)((x | x << 4) & 0x0F0F);
}

CH_INLINE void from_nibbles(uint8_t *out, u8x16 x) {
    u8x16 bytes = (u8x16)((u16x8)x | (u16x8)x >> 4);
    ch_store64_le(out, ((u64x2)ch_shuffle16(bytes, (u8x16){14, 12, 10, 8, 6, 4, 2, 0}))[0]);
}

/* Nibble 4a + b of a round's result has, as its bit i, bit a of S of nibble 4b + i. Those are
 * gathered `a` places too high, which one shift then puts right. */
#define RAISED ((u32x4){0, 1, 2, 3})
#define RAISE(x) ((u8x16)((u32x4)(x) << RAISED))

CH_INLINE u8x16 bit_of_nibbles(u8x16 x, int i) {
    const u8x16 sbox = (u8x16){12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2} ^ 12;
    const u8x16 sources = (u8x16)((u32x4){0} + 0x0C080400 + 0x01010101 * i);
    return ch_shuffle16(sbox << i, ch_shuffle16(x, sources)) &
           RAISE((u32x4){0} + (0x01010101 << i));
}

static void chain_nibbles(const void *schedule, uint8_t *state, const uint8_t *in, size_t blocks) {
    const u8x16 *k = ((const keys *)schedule)->nibbles;
    u8x16 x = to_nibbles(state);
    for (; blocks--; in += 8) {
        x ^= to_nibbles(in) ^ k[0];
        for (int round = 1; round <= ROUNDS; round++) {
            u8x16 front = k[round] ^ bit_of_nibbles(x, 0) ^ bit_of_nibbles(x, 1);
            u8x16 back = bit_of_nibbles(x, 2) ^ bit_of_nibbles(x, 3);
            x = (u8x16)((u32x4)(front ^ back) >> RAISED);
        }
    }
    from_nibbles(state, x);
}

CH_INLINE void keep_nibbles(keys *k, uint8_t round, const uint8_t *block) {
    k->nibbles[round] = round ? RAISE(to_nibbles(block)) : to_nibbles(block);
}
