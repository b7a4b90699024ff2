/* One block at a time in constant time, for CMAC's chain and the key schedule.
 *
 * A half block fills both halves of a lane. Between FL layers it is held as its image under the
 * S-boxes' input maps, so that a round is one inversion, the maps that lead from each output to
 * each input, and shuffles. Those maps differ only in a rotation of -1, 0, 1 or 2 bits. */

CH_AFFINE_MAP(input1, INPUT1, 0)
CH_AFFINE_MAP(input4, INPUT4, 0)
CH_AFFINE_MAP(from_input1, 0x2f721ee604e0dc9c, 0)
CH_AFFINE_MAP(from_input4, 0x721ee604e0dc9c2f, 0)
CH_INVERSE_MAP(through_back, 0x0151d3fc60495ca4, 0x9d)
CH_INVERSE_MAP(through_level, 0x01fe339f76b8066d, 0xf1)
CH_INVERSE_MAP(through_once, 0x01091e7e5fdf628e, 0x05)
CH_INVERSE_MAP(through_twice, 0x010c245291cae034, 0x47)

/* The place of byte j of a half block, from 1 to 8, among two little-endian words. 0 is none. */
#define AT(j) ((j) ? CH_INVERSE_PLACE((j - 1) ^ 3) : 128)
#define HALF(a, b, c, d, e, f, g, h) AT(d), AT(c), AT(b), AT(a), AT(h), AT(g), AT(f), AT(e)
#define BY_S4 ((u8x16)((u64x2){0} + 0x0000ff00000000ff))

CH_INLINE u8x16 half_block(const uint32_t *words) {
    return (u8x16)((u64x2){0} + ch_load64_le((const uint8_t *)words));
}

CH_INLINE u8x16 enter(u8x16 x) {
    return (input116(x) & ~BY_S4) | (input416(x) & BY_S4);
}

CH_INLINE u8x16 leave(u8x16 x) {
    return (from_input116(x) & ~BY_S4) | (from_input416(x) & BY_S4);
}

/* rest ^ F(x), all as images, where x has its key in it. Each shuffle brings up to two of the
 * S-box outputs that a byte sums, one in each half of the lane. */
CH_INLINE u8x16 mix(u8x16 x, u8x16 rest) {
#define TERMS(map, ...) ch_shuffle16(map##16(x), (u8x16){__VA_ARGS__})
    u8x16 a = TERMS(through_level, HALF(1, 1, 1, 3, 1, 7, 3, 1), HALF(4, 4, 8, 6, 7, 8, 6, 4)) ^
              TERMS(through_level, HALF(7, 7, 0, 0, 8, 0, 0, 7), HALF(8, 8, 0, 0, 0, 0, 0, 0)) ^
              TERMS(through_once, HALF(0, 2, 2, 4, 2, 2, 4, 5), HALF(0, 5, 5, 7, 0, 5, 8, 0));
    u8x16 b = TERMS(through_back, HALF(3, 0, 3, 0, 6, 3, 0, 6), HALF(6, 0, 6, 0, 0, 0, 0, 0)) ^
              TERMS(through_twice, HALF(0, 0, 0, 2, 0, 0, 5, 0), HALF(0, 0, 0, 5, 0, 0, 0, 0));
    CH_SETTLE_VECTOR(rest);
    CH_SETTLE_VECTOR(a);
    CH_SETTLE_VECTOR(b);
    u8x16 sum = a ^ b;
    rest ^= sum;
    CH_SETTLE_VECTOR(rest);
    return rest ^ ch_shuffle16(sum, CH_IOTA ^ 8);
}

CH_INLINE u8x16 round_key(const uint32_t *subkey) {
    return enter(half_block(subkey)) ^ INPUT_CONSTANT;
}

static void two_rounds(uint32_t v[4], const uint32_t k[4]) {
    u8x16 l = enter(half_block(v)), r = enter(half_block(v + 2));
    r = mix(l ^ round_key(k), r);
    l = mix(r ^ round_key(k + 2), l);
    ch_store16(v, (u8x16)(u64x2){((u64x2)leave(l))[0], ((u64x2)leave(r))[0]});
}

/* The two steps of FL, on the words (a, b) with the subkey (u, v). */
CH_INLINE u32x4 fl_and(u32x4 x, const uint32_t *subkey) {
    u32x4 t = (u32x4)((u64x2)(x & (u32x4)half_block(subkey)) << 32);
    return x ^ (t << 1 | t >> 31);
}

CH_INLINE u32x4 fl_or(u32x4 x, const uint32_t *subkey) {
    return x ^ (u32x4)((u64x2)(x | (u32x4)half_block(subkey)) >> 32);
}

/* The halves stay apart between blocks: the left one is ready a round before the right. */
typedef struct {
    u8x16 left, right;
} halves;

CH_INLINE halves add_block(halves x, const uint8_t *in) {
    const u8x16 left = (CH_IOTA & 7) ^ 3, block = ch_load16(in);
    return (halves){x.left ^ ch_shuffle16(block, left), x.right ^ ch_shuffle16(block, left + 8)};
}

CH_INLINE void store_block(uint8_t *out, halves x) {
    u64x2 words = {((u64x2)x.left)[0], ((u64x2)x.right)[0]};
    ch_store16(out, ch_shuffle16((u8x16)words, CH_IOTA ^ 3));
}

CH_INLINE halves run_block(const schedule *s, bool decrypting, halves x) {
    path p = path_of(s, decrypting);
    u8x16 l = x.left ^ half_block(s->subkeys[p.first]);
    u8x16 r = x.right ^ half_block(s->subkeys[p.first + 1]);
    for (int stages = s->stages, at = p.start;; at += 2 * p.step) {
#define KEY(i) ((u8x16)((u64x2){0} + s->images[at + (i)*p.step]))
        /* Each half carries the key of the round that next reads it. */
        l = enter(l) ^ KEY(0), r = enter(r);
        r = mix(l, r ^ KEY(1));
        CH_UNROLL(2) for (int i = 0; i < 4; i += 2) {
            l = mix(r, l ^ KEY(i) ^ KEY(i + 2));
            r = mix(l, r ^ KEY(i + 1) ^ KEY(i + 3));
        }
        l = leave(mix(r, l ^ KEY(4))), r = leave(r ^ KEY(5));
        at += 6 * p.step;
        if (!--stages)
            break;
        l = (u8x16)fl_or(fl_and((u32x4)l, s->subkeys[at]), s->subkeys[at]);
        r = (u8x16)fl_and(fl_or((u32x4)r, s->subkeys[at + p.step]), s->subkeys[at + p.step]);
    }
    return (halves){r ^ half_block(s->subkeys[p.last]), l ^ half_block(s->subkeys[p.last + 1])};
}

static void chain_blocks(const void *s, uint8_t *state, const uint8_t *in, size_t blocks) {
    halves x = add_block((halves){0}, state);
    for (; blocks--; in += 16)
        x = run_block(s, false, add_block(x, in));
    store_block(state, x);
}

/* Does a lone block, and returns the size that remains for the batches. */
CH_INLINE size_t run_few(ch_job job, const schedule *s, const uint8_t *counter, uint8_t *out,
                         const uint8_t *in, size_t size) {
    (void)counter;
    if (job == CH_CTR || size != 16)
        return size;
    store_block(out, run_block(s, job == CH_DECRYPT, add_block((halves){0}, in)));
    return 0;
}

static void add_images(schedule *s) {
    for (int i = 2; i < 8 * s->stages; i++)
        s->images[i] = ((u64x2)round_key(s->subkeys[i]))[0];
}

#define EXPAND(s, key, bits) expand_subkeys(s, key, bits / 8, two_rounds), add_images(s)
#define SERIAL_FIELDS .constant_time = true
