/* RoadRunneR, on separate bytes, as it was designed for 8-bit processors. */
#define CH_SIDE_BY_SIDE 2
#include "../blockwise.h"
#include "../nibble_tables.h"

#define ROUND_KEY_SIZE 12
#define KEY_SIZE(rounds) (rounds == 10 ? 10 : 16)

/* Words W(1), W(2)... repeat after 20 or 16 bytes. One round's worth more spares wrapping in it. */
#define STREAM_SIZE (20 + ROUND_KEY_SIZE)

typedef struct {
    uint8_t x0, x1, x2, x3;
} word;

CH_INLINE word add(word x, word y) {
    return (word){x.x0 ^ y.x0, x.x1 ^ y.x1, x.x2 ^ y.x2, x.x3 ^ y.x3};
}

/* A macro, because the bytes may be in flash. */
#define WORD_AT(bytes) ((word){(bytes)[0], (bytes)[1], (bytes)[2], (bytes)[3]})

CH_INLINE void store_word(uint8_t *out, word x) {
    out[0] = x.x0, out[1] = x.x1, out[2] = x.x2, out[3] = x.x3;
}

CH_INLINE word substitute(word x) {
    const uint8_t y3 = (x.x2 & x.x3) ^ x.x1, y1 = (x.x1 | x.x2) ^ x.x0;
    return (word){(x.x0 & y3) ^ x.x3, y1, (x.x3 & y1) ^ x.x2, y3};
}

#if CH_LARGE_TABLES
#define MIXED(x, shift) (uint8_t)((x ^ x << 1 ^ x << 2) * 0x101 << shift >> 8)
static CH_ROM uint8_t mixed[PAIR_ENTRIES] = PAIR_TABLE(MIXED, 4, 0);
#endif

CH_INLINE uint8_t mix(uint8_t x) {
#if CH_LARGE_TABLES
    return mixed[x];
#else
    return x ^ ch_rotl8(x ^ ch_rotl8(x, 1), 1);
#endif
}

CH_INLINE word stage(word x, CH_KEYS uint8_t *key) {
    x = substitute(x);
    return add((word){mix(x.x0), mix(x.x1), mix(x.x2), mix(x.x3)}, WORD_AT(key));
}

CH_INLINE word round_function(word x, CH_KEYS uint8_t *key, uint8_t constant) {
    x = stage(stage(x, key), key + 4);
    x.x3 ^= constant;
    return substitute(stage(x, key + 8));
}

CH_INLINE void set_key(uint8_t *stream, const uint8_t *key, uint8_t rounds) {
    uint8_t next = 4;
    for (uint8_t i = 0; i < STREAM_SIZE; i++) {
        stream[i] = key[next];
        next = next + 1 == KEY_SIZE(rounds) ? 0 : next + 1;
    }
}

CH_INLINE void run(CH_KEYS uint8_t *stream, uint8_t *out, const uint8_t *in, int lanes,
                   uint8_t rounds, int decrypting) {
    const uint8_t period = rounds == 10 ? 20 : 16;
    CH_KEYS uint8_t *w0 = stream + period - 4, *w1 = stream;
    const uint8_t step = decrypting ? period - ROUND_KEY_SIZE : ROUND_KEY_SIZE;
    uint8_t offset = decrypting ? (rounds - 1) * ROUND_KEY_SIZE % period : 0;
    word a[CH_LANES], b[CH_LANES];
    CH_EACH_LANE(i, a[i] = add(WORD_AT(in + 8 * i), WORD_AT(decrypting ? w1 : w0)));
    CH_EACH_LANE(i, b[i] = WORD_AT(in + 8 * i + 4));
    for (uint8_t round = 0; round < rounds; round++) {
        const uint8_t constant = decrypting ? round + 1 : rounds - round;
        CH_EACH_LANE(i, {
            const word next = add(b[i], round_function(a[i], stream + offset, constant));
            b[i] = a[i];
            a[i] = next;
        });
        offset += step;
        if (offset >= period)
            offset -= period;
    }
    CH_EACH_LANE(i, store_word(out + 8 * i, add(b[i], WORD_AT(decrypting ? w0 : w1))));
    CH_EACH_LANE(i, store_word(out + 8 * i + 4, a[i]));
}

CH_INLINE void encrypt_block(CH_KEYS uint8_t *stream, uint8_t *out, const uint8_t *in, int lanes,
                             uint8_t rounds) {
    run(stream, out, in, lanes, rounds, 0);
}

CH_INLINE void decrypt_block(CH_KEYS uint8_t *stream, uint8_t *out, const uint8_t *in, int lanes,
                             uint8_t rounds) {
    run(stream, out, in, lanes, rounds, 1);
}

#define ROADRUNNER(variant, rounds)                                                                \
    CH_BLOCKWISE(variant, 8, (rounds), .key_size = KEY_SIZE(rounds), .schedule_size = STREAM_SIZE, \
                 .table_size = 256 * CH_LARGE_TABLES, .constant_time = !CH_LARGE_TABLES)

ROADRUNNER(roadrunner_80, 10);
ROADRUNNER(roadrunner_128, 12);
