/* Camellia's key schedule: a list of 64-bit subkeys in order of use, each as two 32-bit words,
 * the more significant first. */

#define STAGES(key_size) ((key_size) == 16 ? 3 : 4) /* of six rounds */
#define SUBKEYS(key_size) (8 * STAGES(key_size) + 2)

/* Two rounds on v = L | R, with the subkeys k[0..1] and k[2..3]. */
typedef void two_rounds_fn(uint32_t v[4], const uint32_t k[4]);

static CH_ROM uint32_t SIGMA[12] = {0xa09e667f, 0x3bcc908b, 0xb67ae858, 0x4caa73b2,
                                    0xc6ef372f, 0xe94f82be, 0x54ff53a5, 0xf1d36f1c,
                                    0x10e527fa, 0xde682d1d, 0xb05688c2, 0xb3e6c1fd};

/* Each subkey is the 64 bits of KL, KR, KA or KB that start at some bit. */
enum { KL, KR, KA, KB };
#define LEFT(source, rotation)                                                                     \
    { source, rotation }
#define RIGHT(source, rotation)                                                                    \
    { source, (rotation + 64) % 128 }
#define BOTH(source, rotation) LEFT(source, rotation), RIGHT(source, rotation)
static CH_ROM uint8_t SHORT_LIST[26][2] = {BOTH(KL, 0),   BOTH(KA, 0),  BOTH(KL, 15), BOTH(KA, 15),
                                           BOTH(KA, 30),  BOTH(KL, 45), LEFT(KA, 45), RIGHT(KL, 60),
                                           BOTH(KA, 60),  BOTH(KL, 77), BOTH(KL, 94), BOTH(KA, 94),
                                           BOTH(KL, 111), BOTH(KA, 111)};
static CH_ROM uint8_t LONG_LIST[34][2] = {
    BOTH(KL, 0),  BOTH(KB, 0),  BOTH(KR, 15), BOTH(KA, 15),  BOTH(KR, 30), BOTH(KB, 30),
    BOTH(KL, 45), BOTH(KA, 45), BOTH(KL, 60), BOTH(KR, 60),  BOTH(KB, 60), BOTH(KL, 77),
    BOTH(KA, 77), BOTH(KR, 94), BOTH(KA, 94), BOTH(KL, 111), BOTH(KB, 111)};

CH_INLINE void expand_subkeys(uint32_t *k, const uint8_t *key, uint8_t key_size,
                              two_rounds_fn *two_rounds) {
    uint32_t v[4][4] = {{0}}, state[4] = {0}, sigma[4];
    for (uint8_t i = 0; i < key_size / 4; i++)
        v[i / 4][i % 4] = ch_load32_be(key + 4 * i);
    if (key_size == 24)
        v[KR][2] = ~v[KR][0], v[KR][3] = ~v[KR][1];
    for (uint8_t step = 0; step < STAGES(key_size) - 1; step++) {
        for (uint8_t i = 0; i < 4; i++) {
            state[i] ^= (step < 2 ? v[KL][i] : 0) ^ (step != 1 ? v[KR][i] : 0);
            sigma[i] = SIGMA[4 * step + i];
        }
        two_rounds(state, sigma);
        ch_copy(v[step == 2 ? KB : KA], state, sizeof state);
    }
    const uint8_t count = SUBKEYS(key_size);
    CH_UNROLL(34) for (uint8_t i = 0; i < count; i++) {
        const uint32_t *source = v[key_size == 16 ? SHORT_LIST[i][0] : LONG_LIST[i][0]];
        uint8_t start = key_size == 16 ? SHORT_LIST[i][1] : LONG_LIST[i][1], bits = start % 32;
        CH_UNROLL(2)
        for (uint8_t at = start / 32, half = 0; half < 2; half++, at++)
            *k++ = source[at % 4] << bits | source[(at + 1) % 4] >> 1 >> (31 - bits);
    }
}
