/* Camellia with byte i of many blocks in row i. Its S-box is an inversion between affine maps. */
#ifdef CH_SIMD
#include "../simd/affine.h"
#include "schedule.h"

/* s1(x) = output1(1 / (input1(x) + INPUT_CONSTANT)), and likewise for the others. */
#define INPUT_CONSTANT 0x08
CH_AFFINE_MAP(input1, 0xff38108aa65cc0bc, 0)
CH_AFFINE_MAP(input4, 0xff1c0845532e605e, 0)
CH_AFFINE_MAP(offset_input1, 0xff38108aa65cc0bc, INPUT_CONSTANT)
CH_AFFINE_MAP(offset_input4, 0xff1c0845532e605e, INPUT_CONSTANT)
CH_INVERSE_MAP(output1, 0xeb36241e33d3b1b7, 0x6e)
CH_INVERSE_MAP(output2, 0xb7eb36241e33d3b1, 0xdc)
CH_INVERSE_MAP(output3, 0x36241e33d3b1b7eb, 0x37)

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

#include "serial.h"

#define EACH(i, count) CH_UNROLL(16) for (int i = 0; i < count; i++)

CH_INLINE u8v key_byte(const uint32_t *subkey, int i) {
    return (u8v){0} + ((const uint8_t *)subkey)[i ^ 3];
}

/* r ^= F(l, k) */
CH_INLINE void feistel(const u8v *l, u8v *r, const uint32_t *k) {
    u8v t[8];
    EACH(i, 8) {
        u8v x = l[i] ^ key_byte(k, i);
        x = i == 3 || i == 6 ? offset_input4(x) : offset_input1(x);
        t[i] = i == 1 || i == 4 ? output2(x) : i == 2 || i == 5 ? output3(x) : output1(x);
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
#define MOST_GROUPS (CH_WIDTH == 64 ? 1 : 4)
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
    if (job != CH_CTR && size == 16) {
        store_block(out, run_block(s, job == CH_DECRYPT, add_block((halves){0}, in)));
        return;
    }
    enum { STRIDE = MOST_GROUPS * GROUP_SIZE };
    ch_counters counters = job == CH_CTR ? ch_count_from(counter, 16) : (ch_counters){0};
    for (; size >= STRIDE; size -= STRIDE, in += STRIDE, out += STRIDE)
        run_groups(job, s, &counters, out, in, MOST_GROUPS);
#define ONE_GROUP(...) run_groups(__VA_ARGS__, 1)
    CH_EACH_BATCH(ONE_GROUP, GROUP_SIZE, job, s, &counters, out, in, size);
}
CH_JOBS(_blocks, run, 16)

static void add_images(schedule *s, int stages) {
    s->stages = stages;
    for (int i = 2; i < 8 * stages; i++)
        s->images[i] = ((u64x2)round_key(s->subkeys[i]))[0];
}

#define CAMELLIA(bits)                                                                             \
    static void expand##bits(void *s, const uint8_t *key) {                                        \
        expand_subkeys(s, key, bits / 8, two_rounds);                                              \
        add_images(s, STAGES(bits / 8));                                                           \
    }                                                                                              \
    CH_CIPHER(camellia_##bits, CH_SIMD, CH_JOB_FIELDS(_blocks), .ctr = ctr_blocks,                 \
              .constant_time = true, .key_size = bits / 8, .block_size = 16,                       \
              .schedule_size = sizeof(schedule), .expand_key = expand##bits)
CAMELLIA(128);
CAMELLIA(192);
CAMELLIA(256);
CH_SIMD_END
#endif
