/* ITUbee on the last round of AES, which has its S-box and brings a ShiftRows with it. */
#ifdef CH_SIMD
#include "rounds.h"

/* Batches: byte i of many blocks is in row i. ShiftRows moves blocks about, but alike in every
 * row, and the four of a round bring them back. */

#define GROUPS (CH_WIDTH == 64 ? 2 : 1)
#define BLOCKS (GROUPS * CH_WIDTH)
#define EACH_GROUP CH_UNROLL(2) for (int g = 0; g < GROUPS; g++)
#define EACH(i, count) CH_UNROLL(16) for (int i = 0; i < count; i++)
/* A block is transposed in the last ten bytes of a 16-byte slot. */
enum { LEFT = 6, RIGHT = 11 };

CH_INLINE void feistel(u8v rows[GROUPS][16], int from, int to, const uint8_t *k, uint8_t constant) {
    const uint8_t constants[5] = {0, 0, 0, constant, constant + CONSTANT_GAP};
    const u8v zero = {0};
    u8v t[GROUPS][5];
#define SUBSTITUTE(x, addend) EACH_GROUP EACH(i, 5) t[g][i] = ch_aes_last_round(x, addend)
    SUBSTITUTE(rows[g][from + i], zero);
    EACH_GROUP DIFFUSE(t[g]);
    SUBSTITUTE(t[g][i], zero + (uint8_t)(k[i] ^ constants[i]));
    EACH_GROUP DIFFUSE(t[g]);
    SUBSTITUTE(t[g][i], zero);
    EACH_GROUP DIFFUSE(t[g]);
    SUBSTITUTE(t[g][i], rows[g][to + i]);
    EACH_GROUP EACH(i, 5) rows[g][to + i] = t[g][i];
}

CH_INLINE void batch(ch_job job, const uint8_t *key, ch_counters *counters, uint8_t *out,
                     const uint8_t *in) {
    bool decrypting = job == CH_DECRYPT;
    const uint8_t *left = key + (decrypting ? 5 : 0), *right = key + (decrypting ? 0 : 5);
    _Alignas(CH_WIDTH) uint8_t slots[16 * BLOCKS], packed[10 * BLOCKS + 6];
    u8v rows[GROUPS][16];
    for (int i = 0; job != CH_CTR && i < BLOCKS; i++)
        ch_copy(slots + 16 * i + LEFT, in + 10 * i, 10);
    EACH_GROUP {
        ch_load_rows(job, counters, rows[g], slots + 16 * CH_WIDTH * g, 16);
        ch_transpose16(rows[g]);
        EACH(i, 5) rows[g][LEFT + i] ^= left[i], rows[g][RIGHT + i] ^= right[i];
    }
    CH_UNROLL(1) for (int round = 0; round < 20; round += 2) {
        feistel(rows, LEFT, RIGHT, right, CONSTANT(decrypting, round));
        feistel(rows, RIGHT, LEFT, left, CONSTANT(decrypting, round + 1));
    }
    EACH_GROUP {
        u8v result[16] = {{0}};
        EACH(i, 5) result[i] = rows[g][RIGHT + i] ^ right[i];
        EACH(i, 5) result[5 + i] = rows[g][LEFT + i] ^ left[i];
        ch_transpose16(result);
        ch_store_rows(CH_ENCRYPT, slots + 16 * CH_WIDTH * g, result, NULL, 16);
    }
    CH_UNROLL(8) for (int i = 0; i < BLOCKS; i++) ch_copy(packed + 10 * i, slots + 16 * i, 16);
    for (int i = 0; i < 10 * BLOCKS; i += CH_WIDTH)
        ch_store(out + i,
                 job == CH_CTR ? ch_load(packed + i) ^ ch_load(in + i) : ch_load(packed + i));
}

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

__attribute__((noinline)) static void run(ch_job job, const uint8_t *key, const uint8_t *counter,
                                          uint8_t *out, const uint8_t *in, size_t size) {
    ch_counters counters = {0};
    if (job == CH_CTR) {
        uint8_t slot[16] = {0};
        ch_copy(slot + LEFT, counter, 10);
        counters = ch_count_from(slot, 16);
    } else if (size == 10) {
        int first = job == CH_DECRYPT ? 5 : 0;
        u8x16 half[2] = {load_half(in), load_half(in + 5)};
        run_block(job == CH_DECRYPT, load_half(key + first), load_half(key + 5 - first), half);
        store_half(out, half[0]), store_half(out + 5, half[1]);
        return;
    }
    CH_EACH_BATCH(batch, 10 * BLOCKS, job, key, &counters, out, in, size);
}
CH_JOBS(_blocks, run, 10)

CH_CIPHER(itubee, CH_SIMD, CH_JOB_FIELDS(_blocks), .ctr = ctr_blocks, .constant_time = true,
          .key_size = 10, .block_size = 10, .schedule_size = 10, .expand_key = copy_key);
CH_SIMD_END
#endif
