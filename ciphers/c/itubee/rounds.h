/* What ITUbee's implementations share. Its schedule is its key: KL, then KR. */

#define EACH_BYTE(statement)                                                                       \
    {                                                                                              \
        statement(0);                                                                              \
        statement(1);                                                                              \
        statement(2);                                                                              \
        statement(3);                                                                              \
        statement(4);                                                                              \
    }

/* L, on five bytes or five vectors of them: each gains its two neighbours. */
#define DIFFUSE(x)                                                                                 \
    do {                                                                                           \
        __typeof__(x[0]) ab = x[0] ^ x[1], cd = x[2] ^ x[3], a = x[0], b = x[1], c = x[2];         \
        x[0] = ab ^ x[4], x[1] = ab ^ c, x[2] = cd ^ b;                                            \
        a ^= x[3], x[3] = cd ^ x[4], x[4] ^= a;                                                    \
    } while (0)

/* The last two bytes of the constant of a round, counted from 0 in the order of its use. */
#define CONSTANT(decrypting, round) ((decrypting) ? 1 + (round) : 20 - (round))
#define CONSTANT_GAP 20

static void copy_key(void *schedule, const uint8_t *key) {
    ch_copy(schedule, key, 10);
}
