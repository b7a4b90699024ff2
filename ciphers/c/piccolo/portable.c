/* Piccolo, on eight separate bytes, so that its byte permutation is only a renaming. */
#include "../blockwise.h"
#include "../nibble_tables.h"

#define SBOX 0xE4B238091A7F6C5D

typedef struct {
    uint8_t b0, b1, b2, b3, b4, b5, b6, b7;
} state;

/* The schedule is four bytes for each whitening, then four for each round. */
#define FIRST_WHITENING(keys) (keys)
#define LAST_WHITENING(keys) (keys + 4)
#define ROUND_KEY(keys, round) (keys + 8 + 4 * (round))

#define MIX(x, column) GF16_TIMES(BOX(SBOX, x), column)
#define SUBSTITUTE(x, shift) BOX(SBOX, x) << shift

static CH_ROM uint16_t mix_high[PAIR_ENTRIES] = PAIR_TABLE(MIX, 0x2113, 0x3211);
static CH_ROM uint16_t mix_low[PAIR_ENTRIES] = PAIR_TABLE(MIX, 0x1321, 0x1132);
static CH_ROM uint8_t sbox[PAIR_ENTRIES] = PAIR_TABLE(SUBSTITUTE, 4, 0);

CH_INLINE state add_f(state x, CH_KEYS uint8_t *key) {
    const uint16_t left = PAIR_LOOKUP(mix_high, x.b0) ^ PAIR_LOOKUP(mix_low, x.b1);
    x.b2 ^= key[0] ^ PAIR_LOOKUP(sbox, left >> 8);
    x.b3 ^= key[1] ^ PAIR_LOOKUP(sbox, left);
    const uint16_t right = PAIR_LOOKUP(mix_high, x.b4) ^ PAIR_LOOKUP(mix_low, x.b5);
    x.b6 ^= key[2] ^ PAIR_LOOKUP(sbox, right >> 8);
    x.b7 ^= key[3] ^ PAIR_LOOKUP(sbox, right);
    return x;
}

CH_INLINE state load_whitened(const uint8_t *in, CH_KEYS uint8_t *w) {
    return (state){in[0] ^ w[0], in[1] ^ w[1], in[2], in[3],
                   in[4] ^ w[2], in[5] ^ w[3], in[6], in[7]};
}

CH_INLINE void store_whitened(uint8_t *out, state x, CH_KEYS uint8_t *w) {
    x = (state){x.b0 ^ w[0], x.b1 ^ w[1], x.b2, x.b3, x.b4 ^ w[2], x.b5 ^ w[3], x.b6, x.b7};
    out[0] = x.b0, out[1] = x.b1, out[2] = x.b2, out[3] = x.b3;
    out[4] = x.b4, out[5] = x.b5, out[6] = x.b6, out[7] = x.b7;
}

static void cross(uint8_t *whitening, const uint8_t *a, const uint8_t *b) {
    whitening[0] = a[0];
    whitening[1] = b[1];
    whitening[2] = b[0];
    whitening[3] = a[1];
}

#define CONSTANT_STEP 0x08020401

static void set_key_80(uint8_t *keys, const uint8_t *key) {
    cross(FIRST_WHITENING(keys), key, key + 2);
    cross(LAST_WHITENING(keys), key + 8, key + 6);
    const uint32_t k01 = ch_load32_be(key), k23 = ch_load32_be(key + 4), k4 = ch_load16_be(key + 8);
    const uint32_t pairs[5] = {k23, k01, k23, k4 << 16 | k4, k01};
    uint32_t counter = 0;
    for (int round = 0; round < 25; round += 5)
        for (int i = 0; i < 5; i++) {
            counter += CONSTANT_STEP;
            ch_store32_be(ROUND_KEY(keys, round + i), counter ^ 0x0F1E2D3C ^ pairs[i]);
        }
}

static void set_key_128(uint8_t *keys, const uint8_t *key) {
    cross(FIRST_WHITENING(keys), key, key + 2);
    cross(LAST_WHITENING(keys), key + 8, key + 14);
    uint32_t pairs[4] = {ch_load32_be(key), ch_load32_be(key + 4), ch_load32_be(key + 8),
                         ch_load32_be(key + 12)};
    uint32_t counter = 0;
    for (int round = 1; round <= 31; round++) {
        if (round % 4 == 0) {
            const uint32_t k01 = pairs[0], k23 = pairs[1], k45 = pairs[2], k67 = pairs[3];
            pairs[0] = (k23 & 0xFFFF0000) | (k01 & 0xFFFF);
            pairs[1] = k67;
            pairs[2] = (k01 & 0xFFFF0000) | (k23 & 0xFFFF);
            pairs[3] = k45;
        }
        counter += CONSTANT_STEP;
        ch_store32_be(ROUND_KEY(keys, round - 1), counter ^ 0x6547A98B ^ pairs[round % 4]);
    }
}

CH_INLINE void set_key(uint8_t *keys, const uint8_t *key, int rounds) {
    (rounds == 25 ? set_key_80 : set_key_128)(keys, key);
}

CH_INLINE void encrypt_block(CH_KEYS uint8_t *keys, uint8_t *out, const uint8_t *in, int rounds) {
    state x = add_f(load_whitened(in, FIRST_WHITENING(keys)), ROUND_KEY(keys, 0));
    CH_UNROLL(2)
    for (int round = 1; round < rounds; round++)
        x = add_f((state){x.b2, x.b7, x.b4, x.b1, x.b6, x.b3, x.b0, x.b5}, ROUND_KEY(keys, round));
    store_whitened(out, x, LAST_WHITENING(keys));
}

CH_INLINE void decrypt_block(CH_KEYS uint8_t *keys, uint8_t *out, const uint8_t *in, int rounds) {
    state x = add_f(load_whitened(in, LAST_WHITENING(keys)), ROUND_KEY(keys, rounds - 1));
    CH_UNROLL(2)
    for (int round = rounds - 2; round >= 0; round--)
        x = add_f((state){x.b6, x.b3, x.b0, x.b5, x.b2, x.b7, x.b4, x.b1}, ROUND_KEY(keys, round));
    store_whitened(out, x, FIRST_WHITENING(keys));
}

#define PICCOLO(variant, size, rounds)                                                             \
    CH_BLOCKWISE(variant, 8, (rounds), .key_size = size, .schedule_size = 8 + 4 * rounds,          \
                 .table_size = sizeof mix_high + sizeof mix_low + sizeof sbox)

PICCOLO(piccolo_80, 10, 25);
PICCOLO(piccolo_128, 16, 31);
