/* AES (FIPS 197). With large tables a round is 16 look-ups in 1 KB; without, it works on bytes. */
#include "../blockwise.h"
#include "../hints.h"
#include "sbox.h"
#include "schedule.h"

#define SAME(s) s
static CH_ROM uint8_t SBOX[256] = {AES_SBOX(SAME)};
static CH_ROM uint8_t INVERSE_SBOX[256] = {AES_INVERSE_SBOX(SAME)};

/* Byte i of the result is the S-box of byte i of the i-th argument. */
CH_INLINE uint32_t pick(CH_ROM uint8_t *sbox, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return sbox[(uint8_t)a] | (uint32_t)sbox[ch_byte(b, 1)] << 8 |
           (uint32_t)sbox[ch_byte(c, 2)] << 16 | (uint32_t)sbox[d >> 24] << 24;
}

CH_INLINE uint32_t substitute(uint32_t x) {
    return pick(SBOX, x, x, x, x);
}

CH_INLINE void set_key(void *schedule, const uint8_t *key, uint8_t key_size) {
    expand_words(schedule, key, key_size, substitute);
}

#if CH_LARGE_TABLES
#define X2(s) ((s) << 1 ^ ((s) >> 7) * 0x11b)
#define X4(s) ((s) << 2 ^ ((s) >> 7) * 0x236 ^ ((s) >> 6 & 1) * 0x11b)
#define X8(s) X2(X4(s))
#define COLUMN(a, b, c, d) ((a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)
#define MIXED(s) COLUMN(X2(s), s, s, X2(s) ^ s)
#define UNMIXED(s) COLUMN(X8(s) ^ X4(s) ^ X2(s), X8(s) ^ s, X8(s) ^ X4(s) ^ s, X8(s) ^ X2(s) ^ s)
static CH_ROM uint32_t FORWARD[256] = {AES_SBOX(MIXED)};
static CH_ROM uint32_t BACKWARD[256] = {AES_INVERSE_SBOX(UNMIXED)};
#define TABLE_SIZE (sizeof FORWARD + sizeof SBOX)

CH_INLINE uint32_t mix(CH_ROM uint32_t *table, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return table[(uint8_t)a] ^ ch_rotl32(table[ch_byte(b, 1)], 8) ^
           ch_rotl32(table[ch_byte(c, 2)], 16) ^ ch_rotl32(table[d >> 24], 24);
}

/* `shift` is how far ShiftRows moves the second row: 1, or 3 to undo it. */
CH_INLINE void run(CH_KEYS uint32_t *k, uint8_t *out, const uint8_t *in, uint8_t rounds,
                   CH_ROM uint32_t *table, CH_ROM uint8_t *sbox, int shift) {
#define EACH_COLUMN CH_UNROLL(4) for (int i = 0; i < 4; i++)
#define SHIFTED x[i], x[(i + shift) % 4], x[(i + 2) % 4], x[(i + 3 * shift) % 4]
    uint32_t x[4], next[4];
    table = CH_PINNED(table);
    EACH_COLUMN x[i] = ch_load32_le(in + 4 * i) ^ k[i];
    for (k += 4; --rounds; k += 4) {
        EACH_COLUMN {
            next[i] = k[i] ^ mix(table, SHIFTED);
            CH_SETTLE(next[i]);
        }
        EACH_COLUMN x[i] = next[i];
    }
    EACH_COLUMN {
        next[i] = k[i] ^ pick(sbox, SHIFTED);
        CH_SETTLE(next[i]);
    }
    EACH_COLUMN ch_store32_le(out + 4 * i, next[i]);
}

CH_INLINE void encrypt_block(CH_KEYS void *k, uint8_t *out, const uint8_t *in, uint8_t key_size) {
    run(k, out, in, ROUNDS(key_size), FORWARD, SBOX, 1);
}

CH_INLINE void decrypt_block(CH_KEYS void *k, uint8_t *out, const uint8_t *in, uint8_t key_size) {
    CH_KEYS uint32_t *inverse = (CH_KEYS uint32_t *)k + SCHEDULE_SIZE(key_size) / 4;
    run(inverse, out, in, ROUNDS(key_size), BACKWARD, INVERSE_SBOX, 3);
}

/* The keys of the equivalent inverse cipher. */
static void invert_keys(uint32_t *k, uint8_t rounds) {
    uint32_t *inverse = k + 4 * (rounds + 1);
    for (uint8_t r = 0; r <= rounds; r++)
        for (uint8_t i = 0; i < 4; i++) {
            uint32_t w = k[4 * (rounds - r) + i], s = substitute(w);
            *inverse++ = r == 0 || r == rounds ? w : mix(BACKWARD, s, s, s, s);
        }
}

#define AES(variant, size)                                                                         \
    static void prepare_##variant(void *schedule) {                                                \
        invert_keys(schedule, ROUNDS(size));                                                       \
    }                                                                                              \
    DESCRIBE(variant, size, .decryption_size = SCHEDULE_SIZE(size),                                \
             .prepare_decryption = prepare_##variant)
#else
#define TABLE_SIZE sizeof SBOX
#define AES(variant, size) DESCRIBE(variant, size, )

/* MixColumns of one column, and its key. */
CH_INLINE void mix(uint8_t *out, CH_KEYS uint8_t *k, uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
    uint8_t all = a ^ b ^ c ^ d;
    out[0] = k[0] ^ a ^ all ^ twice(a ^ b);
    out[1] = k[1] ^ b ^ all ^ twice(b ^ c);
    out[2] = k[2] ^ c ^ all ^ twice(c ^ d);
    out[3] = k[3] ^ d ^ all ^ twice(d ^ a);
}

/* SubBytes and ShiftRows, or with `shift` 3 their inverses. */
CH_INLINE void substitute_and_shift(uint8_t *out, const uint8_t *x, CH_ROM uint8_t *sbox,
                                    int shift) {
#define MOVE(i) out[i] = sbox[x[(i + 4 * shift * (i % 4)) % 16]]
    MOVE(0), MOVE(1), MOVE(2), MOVE(3), MOVE(4), MOVE(5), MOVE(6), MOVE(7);
    MOVE(8), MOVE(9), MOVE(10), MOVE(11), MOVE(12), MOVE(13), MOVE(14), MOVE(15);
}

static void add_key(uint8_t *out, const uint8_t *in, CH_KEYS uint8_t *k) {
    for (uint8_t i = 0; i < 16; i++)
        *out++ = *in++ ^ *k++;
}

CH_INLINE void encrypt_block(CH_KEYS uint8_t *k, uint8_t *out, const uint8_t *in, uint8_t size) {
    uint8_t t[16];
    add_key(out, in, k);
    k += 16;
    for (uint8_t rounds = ROUNDS(size);; out -= 16) {
        substitute_and_shift(t, out, SBOX, 1);
        if (!--rounds)
            break;
        for (const uint8_t *c = t; c < t + 16; c += 4, k += 4, out += 4)
            mix(out, k, c[0], c[1], c[2], c[3]);
    }
    add_key(out, t, k);
}

CH_INLINE void decrypt_block(CH_KEYS uint8_t *k, uint8_t *out, const uint8_t *in, uint8_t size) {
    static CH_KEYS uint8_t no_key[4] = {0};
    uint8_t t[16];
    add_key(out, in, k += 16 * ROUNDS(size));
    for (uint8_t rounds = ROUNDS(size); rounds--;) {
        substitute_and_shift(t, out, INVERSE_SBOX, 3);
        add_key(out, t, k -= 16);
        /* The inverse of MixColumns is MixColumns after a cheaper step. */
        for (uint8_t *c = out; rounds && c < out + 16; c += 4) {
            uint8_t u = twice(twice(c[0] ^ c[2])), v = twice(twice(c[1] ^ c[3]));
            mix(c, no_key, c[0] ^ u, c[1] ^ v, c[2] ^ u, c[3] ^ v);
        }
    }
}
#endif

#define DESCRIBE(variant, size, ...)                                                               \
    CH_BLOCKWISE(variant, 16, (size), .key_size = size, .schedule_size = SCHEDULE_SIZE(size),      \
                 .table_size = TABLE_SIZE, __VA_ARGS__)
AES(aes_128, 16);
AES(aes_192, 24);
AES(aes_256, 32);
