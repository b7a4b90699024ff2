/* RC5 with 32-bit words and a 16-byte key. */
#include "../blockwise.h"

#define P 0xB7E15163
#define Q 0x9E3779B9

/* Processors with a 16-bit int shift one bit at a time, so they first move whole bytes. */
CH_INLINE uint32_t rotate_left(uint32_t x, uint8_t count) {
#if __SIZEOF_INT__ == 2
    if (count & 16)
        x = ch_rotl32(x, 16);
    if (count & 8)
        x = ch_rotl32(x, 8);
    for (count &= 7; count; count--)
        x = ch_rotl32(x, 1);
    return x;
#else
    return ch_rotl32(x, count);
#endif
}

CH_INLINE void set_key(uint32_t *table, const uint8_t *key, int rounds) {
    uint32_t *const end = table + 2 * rounds + 2;
    uint32_t words[4] = {ch_load32_le(key), ch_load32_le(key + 4), ch_load32_le(key + 8),
                         ch_load32_le(key + 12)};
    uint32_t x = 0, y = 0, constant = P;
    for (uint32_t *entry = table; entry < end; entry++, constant += Q)
        *entry = constant;
    for (uint8_t pass = 0, j = 0; pass < 3; pass++)
        for (uint32_t *entry = table; entry < end; entry++, j = (j + 1) & 3) {
            x = *entry = ch_rotl32(*entry + x + y, 3);
            y = words[j] = rotate_left(words[j] + x + y, (uint8_t)(x + y));
        }
}

CH_INLINE void encrypt_block(CH_KEYS uint32_t *table, uint8_t *out, const uint8_t *in, int rounds) {
    uint32_t a = ch_load32_le(in) + table[0], b = ch_load32_le(in + 4) + table[1];
    for (CH_KEYS uint32_t *key = table + 2; key <= table + 2 * rounds; key += 2) {
        a = rotate_left(a ^ b, (uint8_t)b) + key[0];
        b = rotate_left(b ^ a, (uint8_t)a) + key[1];
    }
    ch_store32_le(out, a);
    ch_store32_le(out + 4, b);
}

CH_INLINE void decrypt_block(CH_KEYS uint32_t *table, uint8_t *out, const uint8_t *in, int rounds) {
    uint32_t a = ch_load32_le(in), b = ch_load32_le(in + 4);
    for (CH_KEYS uint32_t *key = table + 2 * rounds; key > table; key -= 2) {
        b = rotate_left(b - key[1], (uint8_t)-a) ^ a;
        a = rotate_left(a - key[0], (uint8_t)-b) ^ b;
    }
    ch_store32_le(out, a - table[0]);
    ch_store32_le(out + 4, b - table[1]);
}

#define RC5(variant, rounds)                                                                       \
    CH_BLOCKWISE(variant, 8, (rounds), .key_size = 16, .schedule_size = 8 * (rounds + 1),          \
                 .constant_time = __SIZEOF_INT__ > 2)

RC5(rc5_32_12, 12);
RC5(rc5_32_16, 16);
RC5(rc5_32_20, 20);
