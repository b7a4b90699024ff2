/* X(variant, bits in a word, words in the key, rounds, sequence of constants) */
#define VARIANTS(X)                                                                                \
    X(simon_32_64, 16, 4, 32, 0)                                                                   \
    X(simon_48_72, 24, 3, 36, 0)                                                                   \
    X(simon_48_96, 24, 4, 36, 1)                                                                   \
    X(simon_64_96, 32, 3, 42, 2)                                                                   \
    X(simon_64_128, 32, 4, 44, 3)                                                                  \
    X(simon_96_96, 48, 2, 52, 2)                                                                   \
    X(simon_96_144, 48, 3, 54, 3)                                                                  \
    X(simon_128_128, 64, 2, 68, 2)                                                                 \
    X(simon_128_192, 64, 3, 69, 3)                                                                 \
    X(simon_128_256, 64, 4, 72, 4)
