/* Camellia with byte i of many blocks in row i. Its S-box is an inversion between affine maps. */
#ifdef CH_SIMD
#include "../simd/affine.h"
#include "schedule.h"

#define INPUT1 0xff38108aa65cc0bc
#define INPUT4 0xff1c0845532e605e
#define INPUT_CONSTANT 0x08
CH_SBOX(s1, INPUT1, INPUT_CONSTANT, 0xeb36241e33d3b1b7, 0x6e)
CH_SBOX(s2, INPUT1, INPUT_CONSTANT, 0xb7eb36241e33d3b1, 0xdc)
CH_SBOX(s3, INPUT1, INPUT_CONSTANT, 0x36241e33d3b1b7eb, 0x37)
CH_SBOX(s4, INPUT4, INPUT_CONSTANT, 0xeb36241e33d3b1b7, 0x6e)

typedef struct {
    uint32_t subkeys[SUBKEYS(32)][2];
    uint64_t images[SUBKEYS(32)]; /* as serial.h holds them */
    int stages;
} schedule;

/* The order of subkeys: the first and last pairs, and the rest from `start` by `step`. */
typedef struct {
    int first, last, start, step;
} path;

CH_INLINE path path_of(const schedule *s, bool decrypting) {
    int end = 8 * s->stages;
    return decrypting ? (path){end, 0, end - 1, -1} : (path){0, end, 2, 1};
}

#ifdef __x86_64__
#include "serial.h"
#else
/* A Pi's vector units are narrow, and the portable tables are much quicker for a few blocks. */
#include "../simd/tails.h"
extern const ch_cipher ch_camellia_128_portable, ch_camellia_192_portable, ch_camellia_256_portable;

#define FEW_BLOCKS (CH_AES ? 5 : CH_64_BIT ? 11 : 14)
#define PORTABLE(s)                                                                                \
    (((const schedule *)s)->stages == STAGES(16) ? &ch_camellia_128_portable                       \
                                                 : &ch_camellia_256_portable)
#define run_few(job, s, ...)                                                                       \
    ch_leave_tail(PORTABLE(s), 16, 16 * CH_WIDTH, FEW_BLOCKS, job, s, __VA_ARGS__)

static void chain_blocks(const void *s, uint8_t *state, const uint8_t *in, size_t blocks) {
    ch_chain_by(PORTABLE(s), 16, s, state, in, blocks);
}

#define EXPAND(s, key, bits) ch_camellia_##bits##_portable.expand_key(s, key)
#define SERIAL_FIELDS .table_size = 4096
#endif

#define EACH(i, count) CH_UNROLL(16) for (int i = 0; i < count; i++)

CH_INLINE u8v key_byte(const uint32_t *subkey, int i) {
    return (u8v){0} + ((const uint8_t *)subkey)[i ^ 3];
}

/* r ^= F(l, k) */
CH_INLINE void feistel(const u8v *l, u8v *r, const uint32_t *k) {
    u8v t[8];
    EACH(i, 8) {
        u8v x = l[i] ^ key_byte(k, i);
        t[i] = i == 1 || i == 4   ? s2(x)
               : i == 2 || i == 5 ? s3(x)
               : i == 3 || i == 6 ? s4(x)
                                  : s1(x);
    }
    EACH(i, 4) t[i] ^= t[4 + (i + 1) % 4];
    EACH(i, 4) t[4 + i] ^= t[(i + 2) % 4];
    EACH(i, 4) t[i] ^= t[4 + (i + 3) % 4];
    EACH(i, 4) t[4 + i] ^= t[(i + 3) % 4];
    EACH(i, 8) r[i] ^= t[i ^ 4];
}

CH_INLINE void sliced_and(u8v *x, const uint32_t *k) {
    u8v t[4];
    EACH(i, 4) t[i] = x[i] & key_byte(k, i);
    EACH(i, 4) x[4 + i] ^= (t[i] + t[i]) | t[(i + 1) % 4] >> 7;
}

CH_INLINE void sliced_or(u8v *x, const uint32_t *k) {
    EACH(i, 4) x[i] ^= x[4 + i] | key_byte(k, 4 + i);
}

/* A round is a long chain of steps, so the rounds of several groups of blocks take turns. */
#define GROUP_SIZE (16 * CH_WIDTH)
#define MOST_GROUPS (CH_WIDTH == 64 || !CH_AES ? 1 : 4)
#define EACH_GROUP CH_UNROLL(1) for (int g = 0; g < (MOST_GROUPS == 1 ? 1 : groups); g++)

CH_INLINE u8v whitening(const uint32_t *subkeys) {
    return ch_lanes(ch_shuffle16(ch_load16(subkeys), CH_IOTA ^ 3));
}

__attribute__((noinline)) static void run_groups(ch_job job, const schedule *s,
                                                 ch_counters *counters, uint8_t *out,
                                                 const uint8_t *in, int groups) {
    path p = path_of(s, job == CH_DECRYPT);
    u8v x[MOST_GROUPS][16], rows[16];
    EACH_GROUP {
        ch_load_rows(job, counters, rows, in + g * GROUP_SIZE, 16);
        EACH(i, 16) rows[i] ^= whitening(s->subkeys[p.first]);
        ch_transpose16(rows);
        EACH(i, 16) x[g][i] = rows[i];
    }
    for (int stages = s->stages, at = p.start;; at += 2 * p.step) {
        CH_UNROLL(1) for (int pair = 0; pair < 3; pair++, at += 2 * p.step) {
            EACH_GROUP feistel(x[g], x[g] + 8, s->subkeys[at]);
            EACH_GROUP feistel(x[g] + 8, x[g], s->subkeys[at + p.step]);
        }
        if (!--stages)
            break;
        const uint32_t *left = s->subkeys[at], *right = s->subkeys[at + p.step];
        EACH_GROUP {
            sliced_and(x[g], left), sliced_or(x[g], left);
            sliced_or(x[g] + 8, right), sliced_and(x[g] + 8, right);
        }
    }
    EACH_GROUP {
        EACH(i, 16) rows[i] = x[g][i ^ 8];
        ch_transpose16(rows);
        EACH(i, 16) rows[i] ^= whitening(s->subkeys[p.last]);
        ch_store_rows(job, out + g * GROUP_SIZE, rows, in + g * GROUP_SIZE, 16);
    }
}

__attribute__((noinline)) static void run(ch_job job, const schedule *s, const uint8_t *counter,
                                          uint8_t *out, const uint8_t *in, size_t size) {
    size = run_few(job, s, counter, out, in, size);
    enum { STRIDE = MOST_GROUPS * GROUP_SIZE };
    ch_counters counters = job == CH_CTR ? ch_count_from(counter, 16) : (ch_counters){0};
    for (; size >= STRIDE; size -= STRIDE, in += STRIDE, out += STRIDE)
        run_groups(job, s, &counters, out, in, MOST_GROUPS);
#define ONE_GROUP(...) run_groups(__VA_ARGS__, 1)
    CH_EACH_BATCH(ONE_GROUP, GROUP_SIZE, job, s, &counters, out, in, size);
}
CH_JOBS(_blocks, run, 16)

#define CAMELLIA(bits)                                                                             \
    static void expand##bits(void *s, const uint8_t *key) {                                        \
        ((schedule *)s)->stages = STAGES(bits / 8);                                                \
        EXPAND(s, key, bits);                                                                      \
    }                                                                                              \
    CH_CIPHER(camellia_##bits, CH_SIMD, CH_JOB_FIELDS(_blocks), .ctr = ctr_blocks, SERIAL_FIELDS,  \
              .key_size = bits / 8, .block_size = 16, .schedule_size = sizeof(schedule),           \
              .expand_key = expand##bits)
CAMELLIA(128);
CAMELLIA(192);
CAMELLIA(256);
CH_SIMD_END
#endif
