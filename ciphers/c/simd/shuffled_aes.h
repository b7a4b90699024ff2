/* AES rounds from byte shuffles, in constant time, for a CPU with no AES instructions. The method
 * is Hamburg's, "Accelerating AES with Vector Permute Instructions", CHES 2009.
 *
 * In the field of AES, GF(16) has the basis 1, g, g^2, g^3 with g = 0x5C. A byte is i t + j t^16
 * with i and j in GF(16) and t = 9, which has t + t^16 = t^17 = a = 0xE0. With k = i + j,
 *
 *     p = j + 1 / (1 / i + a / k),  q = i + 1 / (1 / j + a / k),  inverse = 0x90 / p + 0x21 / q.
 *
 * 1 / 0 is held as 128: it survives XOR, and a shuffle turns it into 0. */

#define AES_PLACES ((u8x16){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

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

/* Maps p and q to the inverse. */
#define AES_TO_BYTE                                                                                \
    ((aes_map){{0, 144, 114, 100, 140, 10, 22, 134, 244, 120, 28, 110, 154, 254, 232, 226},        \
               {0, 33, 159, 104, 96, 182, 247, 214, 73, 41, 65, 222, 151, 255, 8, 190}})

/* The linear map that takes bit i of each byte to byte i of `columns`. It is for constants. */
CH_INLINE u8x16 aes_linear(uint64_t columns, u8x16 x) {
    u8x16 sum = {0};
    CH_UNROLL(8) for (int i = 0; i < 8; i++) sum ^= -(x >> i & 1) & (uint8_t)(columns >> 8 * i);
    return sum;
}

/* Inverts before(x) + constant, where `before` is linear. */
CH_INLINE aes_inverse aes_map_and_invert(uint64_t before, uint8_t constant, u8v x) {
    const uint64_t to_ik = 0x0A849EA4C171E9D0;
    const u8x16 low = aes_linear(before, AES_PLACES), high = aes_linear(before, AES_PLACES << 4);
    return aes_invert((aes_map){aes_linear(to_ik, low ^ constant), aes_linear(to_ik, high)}, x);
}

CH_INLINE u8v aes_map_inverse(uint64_t after, aes_inverse y) {
    const aes_map map = {aes_linear(after, AES_TO_BYTE.first),
                         aes_linear(after, AES_TO_BYTE.second)};
    return aes_apply(map, y.p, y.q);
}

/* The columns of the identity, of the S-box's linear map, and of that map's inverse. */
#define AES_SAME 0x8040201008040201
#define AES_AFFINE 0x8FC7E3F1F87C3E1F
#define AES_UNAFFINE 0x259249A45229944A

CH_INLINE aes_inverse aes_shift_and_invert(u8v x) {
    return aes_map_and_invert(AES_SAME, 0, ch_shuffle(x, AES_PLACES * 5 & 15));
}

CH_INLINE u8v aes_twice(u8v x) {
    return (x + x) ^ ((u8v)(x > 127) & 0x1B);
}

/* Moves each column up by `rows`. */
CH_INLINE u8v aes_turn(u8v x, uint8_t rows) {
    return ch_shuffle(x, (AES_PLACES & 12) | ((AES_PLACES + rows) & 3));
}

CH_INLINE u8v aes_mix(u8v x, u8v twice) {
    u8v part = twice ^ aes_turn(x, 1);
    return part ^ aes_turn(x, 3) ^ aes_turn(part, 1);
}

CH_INLINE u8v ch_aes_last_round(u8v x, u8v key) {
    return aes_map_inverse(AES_AFFINE, aes_shift_and_invert(x)) ^ (key ^ 0x63);
}

CH_INLINE u8v ch_aes_round(u8v x, u8v key) {
    const uint64_t twice_affine = ((u64x2)aes_twice((u8v)(u64x2){AES_AFFINE}))[0];
    aes_inverse y = aes_shift_and_invert(x);
    return aes_mix(aes_map_inverse(AES_AFFINE, y), aes_map_inverse(twice_affine, y)) ^ (key ^ 0x63);
}

CH_INLINE u8v ch_aes_inverse_last_round(u8v x, u8v key) {
    x = ch_shuffle(x, AES_PLACES * 13 & 15);
    return aes_map_inverse(AES_SAME, aes_map_and_invert(AES_UNAFFINE, 0x05, x)) ^ key;
}

CH_INLINE u8v ch_aes_inverse_round(u8v x, u8v key) {
    x = ch_aes_inverse_last_round(x, (u8v){0});
    x ^= aes_twice(aes_twice(x ^ aes_turn(x, 2)));
    return aes_mix(x, aes_twice(x)) ^ key;
}
