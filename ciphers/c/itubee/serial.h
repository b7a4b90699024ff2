/* Single blocks: a half has its first four bytes in the top row of an AES state, and its fifth in
 * all the rest. ShiftRows leaves that as it is. */

#define LAYOUT(a, b, c, d, e) ((u8x16){a, e, e, e, b, e, e, e, c, e, e, e, d, e, e, e})

CH_INLINE u8x16 load_half(const uint8_t *p) {
    return ch_shuffle16((u8x16)(u32x4){ch_load32_le(p), p[4]}, LAYOUT(0, 1, 2, 3, 4));
}

CH_INLINE void store_half(uint8_t *p, u8x16 x) {
    p[0] = x[0], p[1] = x[4], p[2] = x[8], p[3] = x[12], p[4] = x[1];
}

CH_INLINE u8x16 substitute_and_diffuse(u8x16 x, u8x16 addend) {
    x = ch_aes_last_round16(x, addend);
    return x ^ ch_shuffle16(x, LAYOUT(1, 0, 4, 8, 12)) ^ ch_shuffle16(x, LAYOUT(4, 8, 12, 1, 0));
}

CH_INLINE void run_block(bool decrypting, u8x16 left, u8x16 right, u8x16 half[2]) {
    const u8x16 zero = {0}, ones = LAYOUT(0, 0, 0, 1, 1);
    u8x16 constant = LAYOUT(0, 0, 0, 0, CONSTANT_GAP) + ones * (uint8_t)CONSTANT(decrypting, 0);
    u8x16 x = half[0] ^ left, y = half[1] ^ right;
    CH_UNROLL(2) for (int round = 0; round < 20; round++) {
        u8x16 t = substitute_and_diffuse(x, zero);
        t = substitute_and_diffuse(t, (round % 2 ? left : right) ^ constant);
        t = ch_aes_last_round16(substitute_and_diffuse(t, zero), y);
        y = x, x = t;
        constant += decrypting ? ones : -ones;
    }
    half[0] = y ^ right, half[1] = x ^ left;
}

static void chain_blocks(const void *key, uint8_t *state, const uint8_t *in, size_t blocks) {
    u8x16 left = load_half(key), right = load_half((const uint8_t *)key + 5);
    u8x16 half[2] = {load_half(state), load_half(state + 5)};
    for (; blocks--; in += 10) {
        half[0] ^= load_half(in), half[1] ^= load_half(in + 5);
        run_block(false, left, right, half);
    }
    store_half(state, half[0]), store_half(state + 5, half[1]);
}

/* Does a lone block, and returns the size that remains for the batches. */
CH_INLINE size_t run_few(ch_job job, const uint8_t *key, const uint8_t *counter, uint8_t *out,
                         const uint8_t *in, size_t size) {
    (void)counter;
    if (job == CH_CTR || size != 10)
        return size;
    int first = job == CH_DECRYPT ? 5 : 0;
    u8x16 half[2] = {load_half(in), load_half(in + 5)};
    run_block(job == CH_DECRYPT, load_half(key + first), load_half(key + 5 - first), half);
    store_half(out, half[0]), store_half(out + 5, half[1]);
    return 0;
}

#define SERIAL_FIELDS .constant_time = true
