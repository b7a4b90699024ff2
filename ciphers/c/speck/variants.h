/* X(variant, bits in a word, words in the key, rounds, unused) */
#define VARIANTS(X)                                                                                \
    X(speck_32_64, 16, 4, 22, 0)                                                                   \
    X(speck_48_72, 24, 3, 22, 0)                                                                   \
    X(speck_48_96, 24, 4, 23, 0)                                                                   \
    X(speck_64_96, 32, 3, 26, 0)                                                                   \
    X(speck_64_128, 32, 4, 27, 0)                                                                  \
    X(speck_96_96, 48, 2, 28, 0)                                                                   \
    X(speck_96_144, 48, 3, 29, 0)                                                                  \
    X(speck_128_128, 64, 2, 32, 0)                                                                 \
    X(speck_128_192, 64, 3, 33, 0)                                                                 \
    X(speck_128_256, 64, 4, 34, 0)

/* The round and its inverse, for words and for vectors of them. */
#define ALPHA (N == 16 ? 7 : 8)
#define BETA (N == 16 ? 2 : 3)
#define ROUND(x, y, k) ((x) = (rotl(x, N - ALPHA) + (y)) ^ (k), (y) = rotl(y, BETA) ^ (x))
#define UNROUND(x, y, k) ((y) = rotl((x) ^ (y), N - BETA), (x) = rotl(((x) ^ (k)) - (y), ALPHA))
