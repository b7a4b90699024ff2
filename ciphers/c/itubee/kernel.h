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

#if CH_AES
#include "serial.h"
#else
/* With no AES instructions, the portable table is much quicker for a few blocks. */
#include "../simd/tails.h"
extern const ch_cipher ch_itubee_portable;

#define FEW_BLOCKS (CH_64_BIT ? 9 : 15)
#define run_few(...) ch_leave_tail(&ch_itubee_portable, 10, 10 * BLOCKS, FEW_BLOCKS, __VA_ARGS__)

static void chain_blocks(const void *key, uint8_t *state, const uint8_t *in, size_t blocks) {
    ch_chain_by(&ch_itubee_portable, 10, key, state, in, blocks);
}

#define SERIAL_FIELDS .table_size = 256
#endif

__attribute__((noinline)) static void run(ch_job job, const uint8_t *key, const uint8_t *counter,
                                          uint8_t *out, const uint8_t *in, size_t size) {
    size = run_few(job, key, counter, out, in, size);
    ch_counters counters = {0};
    if (job == CH_CTR) {
        uint8_t slot[16] = {0};
        ch_copy(slot + LEFT, counter, 10);
        counters = ch_count_from(slot, 16);
    }
    CH_EACH_BATCH(batch, 10 * BLOCKS, job, key, &counters, out, in, size);
}
CH_JOBS(_blocks, run, 10)

CH_CIPHER(itubee, CH_SIMD, CH_JOB_FIELDS(_blocks), .ctr = ctr_blocks, SERIAL_FIELDS, .key_size = 10,
          .block_size = 10, .schedule_size = 10, .expand_key = copy_key);
CH_SIMD_END
#endif
