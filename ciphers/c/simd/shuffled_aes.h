/* AES rounds from byte shuffles, in constant time, for a CPU with no AES instructions. The method
 * is Hamburg's, "Accelerating AES with Vector Permute Instructions", CHES 2009.
 *
 * In the field of AES, GF(16) has the basis 1, g, g^2, g^3 with g = 0x5C. A byte is i t + j t^16
 * with i and j in GF(16) and t = 9, which has t + t^16 = t^17 = a = 0xE0. With k = i + j,
 *
 *     p = j + 1 / (1 / i + a / k),  q = i + 1 / (1 / j + a / k),  inverse = 0x90 / p + 0x21 / q.
 *
 * 1 / 0 is held as 128: it survives XOR, and a shuffle turns it into 0. */

/* A map of bytes that is the sum of two maps of nibbles. */
typedef struct {
    u8x16 first, second;
} aes_map;

CH_INLINE u8v aes_apply(aes_map map, u8v first, u8v second) {
    return ch_shuffle(map.first, first) ^ ch_shuffle(map.second, second);
}

typedef struct {
    u8v p, q;
} aes_inverse;

/* `to_ik` maps the low and high nibbles of a byte to 16 i + k. */
CH_INLINE aes_inverse aes_invert(aes_map to_ik, u8v x) {
    const u8x16 one_over = {128, 1, 9, 14, 13, 11, 7, 6, 15, 2, 12, 5, 10, 4, 3, 8};
    const u8x16 a_over = {128, 4, 2, 13, 1, 10, 15, 11, 9, 8, 5, 7, 14, 3, 12, 6};
    x = aes_apply(to_ik, x & 15, x >> 4);
    u8v i = x >> 4, k = x & 15, j = i ^ k, a_over_k = ch_shuffle(a_over, k);
    return (aes_inverse){j ^ ch_shuffle(one_over, ch_shuffle(one_over, i) ^ a_over_k),
                         i ^ ch_shuffle(one_over, ch_shuffle(one_over, j) ^ a_over_k)};
}

/* Maps p and q to the S-box's value, less its constant 0x63. */
#define AES_AFFINE                                                                                 \
    ((aes_map){{0, 126, 235, 88, 11, 198, 179, 205, 38, 45, 117, 158, 184, 224, 83, 149},          \
               {0, 252, 219, 220, 36, 223, 7, 251, 32, 4, 216, 3, 35, 255, 248, 39}})

CH_INLINE aes_inverse aes_shift_and_invert(u8v x) {
    const aes_map to_ik = {{0, 208, 233, 57, 113, 161, 152, 72, 193, 17, 40, 248, 176, 96, 89, 137},
                           {0, 164, 158, 58, 132, 32, 26, 190, 10, 174, 148, 48, 142, 42, 16, 180}};
    return aes_invert(to_ik,
                      ch_shuffle(x, (u8x16){0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11}));
}

CH_INLINE u8v aes_twice(u8v x) {
    return (x + x) ^ ((u8v)(x > 127) & 0x1B);
}

/* Moves each column up by `rows`. */
CH_INLINE u8v aes_turn(u8v x, uint8_t rows) {
    const u8x16 places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return ch_shuffle(x, (places & 12) | ((places + rows) & 3));
}

CH_INLINE u8v aes_mix(u8v x, u8v twice) {
    u8v part = twice ^ aes_turn(x, 1);
    return part ^ aes_turn(x, 3) ^ aes_turn(part, 1);
}

CH_INLINE u8v ch_aes_last_round(u8v x, u8v key) {
    aes_inverse y = aes_shift_and_invert(x);
    return aes_apply(AES_AFFINE, y.p, y.q) ^ (key ^ 0x63);
}

CH_INLINE u8v ch_aes_round(u8v x, u8v key) {
    const aes_map twice = {aes_twice(AES_AFFINE.first), aes_twice(AES_AFFINE.second)};
    aes_inverse y = aes_shift_and_invert(x);
    return aes_mix(aes_apply(AES_AFFINE, y.p, y.q), aes_apply(twice, y.p, y.q)) ^ (key ^ 0x63);
}

CH_INLINE u8v ch_aes_inverse_last_round(u8v x, u8v key) {
    const aes_map to_ik = {
        {161, 13, 126, 210, 46, 130, 241, 93, 104, 196, 183, 27, 231, 75, 56, 148},
        {0, 229, 149, 112, 71, 162, 210, 55, 63, 218, 170, 79, 120, 157, 237, 8}};
    const aes_map to_byte = {
        {0, 144, 114, 100, 140, 10, 22, 134, 244, 120, 28, 110, 154, 254, 232, 226},
        {0, 33, 159, 104, 96, 182, 247, 214, 73, 41, 65, 222, 151, 255, 8, 190}};
    x = ch_shuffle(x, (u8x16){0, 13, 10, 7, 4, 1, 14, 11, 8, 5, 2, 15, 12, 9, 6, 3});
    aes_inverse y = aes_invert(to_ik, x);
    return aes_apply(to_byte, y.p, y.q) ^ key;
}

CH_INLINE u8v ch_aes_inverse_round(u8v x, u8v key) {
    x = ch_aes_inverse_last_round(x, (u8v){0});
    x ^= aes_twice(aes_twice(x ^ aes_turn(x, 2)));
    return aes_mix(x, aes_twice(x)) ^ key;
}
