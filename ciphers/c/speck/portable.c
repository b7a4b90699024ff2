/* Speck (Beaulieu et al., ePrint 2013/404), in the byte order of its implementation guide. */
#include "../cipher.h"

/* A word has `n` bits, in the low end of a `bits`-bit integer. */
#define MASK(bits, n) (UINT##bits##_MAX >> (bits - n))
#define ROTL(x, r, bits, n) (((x) << (r) | (x) >> (n - (r))) & MASK(bits, n))
#define ALPHA(n) (n == 16 ? 7 : 8)
#define BETA(n) (n == 16 ? 2 : 3)
#define ROUND(x, y, k, bits, n)                                                                    \
    x = ((ROTL(x, n - ALPHA(n), bits, n) + y) & MASK(bits, n)) ^ (k),                              \
    y = ROTL(y, BETA(n), bits, n) ^ x
#define UNROUND(x, y, k, bits, n)                                                                  \
    y = ROTL(x ^ y, n - BETA(n), bits, n),                                                         \
    x = ROTL(((x ^ (k)) - y) & MASK(bits, n), ALPHA(n), bits, n)

#define BLOCKS(name, bits, n, body)                                                                \
    static void name(CH_KEYS void *schedule, uint8_t *out, const uint8_t *in, size_t blocks) {     \
        CH_KEYS uint##bits##_t *k = schedule;                                                      \
        for (; blocks--; in += n / 4, out += n / 4) {                                              \
            uint##bits##_t x = 0, y = 0;                                                           \
            ch_copy(&y, in, n / 8), ch_copy(&x, in + n / 8, n / 8);                                \
            body;                                                                                  \
            ch_copy(out, &y, n / 8), ch_copy(out + n / 8, &x, n / 8);                              \
        }                                                                                          \
    }

#define SPECK(variant, bits, n, m, rounds)                                                         \
    static void expand_##variant(void *schedule, const uint8_t *key) {                             \
        uint##bits##_t *k = schedule, a = 0, l[m - 1] = {0};                                       \
        ch_copy(&a, key, n / 8);                                                                   \
        for (uint8_t j = 0; j < m - 1; j++)                                                        \
            ch_copy(&l[j], key + (j + 1) * (n / 8), n / 8);                                        \
        for (uint8_t i = 0, j = 0; i < rounds; i++, j = j == m - 2 ? 0 : j + 1)                    \
            k[i] = a, ROUND(l[j], a, i, bits, n);                                                  \
    }                                                                                              \
    BLOCKS(encrypt_##variant, bits, n,                                                             \
           for (uint8_t i = 0; i < rounds; i++) ROUND(x, y, k[i], bits, n))                        \
    BLOCKS(decrypt_##variant, bits, n,                                                             \
           for (uint8_t i = rounds; i--;) UNROUND(x, y, k[i], bits, n))                            \
    CH_CIPHER(variant, portable, .constant_time = true, .key_size = m * n / 8,                     \
              .block_size = n / 4, .schedule_size = rounds * bits / 8,                             \
              .expand_key = expand_##variant, .encrypt = encrypt_##variant,                        \
              .decrypt = decrypt_##variant)

SPECK(speck_32_64, 16, 16, 4, 22);
SPECK(speck_48_72, 32, 24, 3, 22);
SPECK(speck_48_96, 32, 24, 4, 23);
SPECK(speck_64_96, 32, 32, 3, 26);
SPECK(speck_64_128, 32, 32, 4, 27);
SPECK(speck_96_96, 64, 48, 2, 28);
SPECK(speck_96_144, 64, 48, 3, 29);
SPECK(speck_128_128, 64, 64, 2, 32);
SPECK(speck_128_192, 64, 64, 3, 33);
SPECK(speck_128_256, 64, 64, 4, 34);
