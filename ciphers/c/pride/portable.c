/* PRIDE, in the byte-wise form that absorbs its bit permutations. */
#include "../blockwise.h"

/* The schedule is the whitening key, then the round keys. */
#define ROUND_KEY(keys, round) (keys + 8 + 8 * (round))

typedef struct {
    uint8_t first, second;
} pair;

typedef struct {
    pair a, b, c, d;
} state;

CH_INLINE pair and_xor(pair x, pair y, pair z) {
    return (pair){(x.first & y.first) ^ z.first, (x.second & y.second) ^ z.second};
}

CH_INLINE pair add_pair(pair x, CH_KEYS uint8_t *key) {
    return (pair){x.first ^ key[0], x.second ^ key[1]};
}

CH_INLINE state add(state x, CH_KEYS uint8_t *key) {
    return (state){add_pair(x.a, key), add_pair(x.b, key + 2), add_pair(x.c, key + 4),
                   add_pair(x.d, key + 6)};
}

CH_INLINE state load_state(const uint8_t *in) {
    return (state){{in[0], in[1]}, {in[2], in[3]}, {in[4], in[5]}, {in[6], in[7]}};
}

CH_INLINE void store_state(uint8_t *out, state x) {
    out[0] = x.a.first, out[1] = x.a.second, out[2] = x.b.first, out[3] = x.b.second;
    out[4] = x.c.first, out[5] = x.c.second, out[6] = x.d.first, out[7] = x.d.second;
}

CH_INLINE state substitute(state x) {
    const pair a = and_xor(x.a, x.b, x.c), b = and_xor(x.b, x.c, x.d), c = and_xor(a, b, x.a);
    return (state){a, b, c, and_xor(b, c, x.b)};
}

CH_INLINE pair mix_outer(uint8_t u, uint8_t v) {
    const uint8_t t = ch_rotl8(u ^ v, 4);
    return (pair){u ^ t, v ^ t};
}

CH_INLINE pair mix_inner(uint8_t u, uint8_t v) {
    const uint8_t t = u ^ ch_rotl8(v, 7);
    return (pair){t ^ ch_rotl8(u, 1), t ^ v};
}

CH_INLINE pair unmix_inner(pair x) {
    const uint8_t w = ch_rotl8(x.first ^ x.second, 7);
    return (pair){ch_rotl8(x.first ^ w, 7), x.second ^ w};
}

CH_INLINE state mix(state x) {
    return (state){mix_outer(x.a.second, x.a.first), mix_inner(x.b.first, ch_rotl8(x.b.second, 4)),
                   mix_inner(ch_rotl8(x.c.first, 4), x.c.second), mix_outer(x.d.first, x.d.second)};
}

CH_INLINE state unmix(state x) {
    const pair b = unmix_inner(x.b), c = unmix_inner(x.c);
    return (state){mix_outer(x.a.second, x.a.first),
                   {b.first, ch_rotl8(b.second, 4)},
                   {ch_rotl8(c.first, 4), c.second},
                   mix_outer(x.d.first, x.d.second)};
}

CH_INLINE void set_key(uint8_t *keys, const uint8_t *key, uint8_t rounds) {
    store_state(keys, load_state(key));
    state k = load_state(key + 8);
    for (uint8_t round = 0; round < rounds; round++) {
        k.a.second += 193, k.b.second += 165, k.c.second += 81, k.d.second += 197;
        store_state(ROUND_KEY(keys, round), k);
    }
}

CH_INLINE void encrypt_block(CH_KEYS uint8_t *keys, uint8_t *out, const uint8_t *in,
                             uint8_t rounds) {
    state x = add(load_state(in), keys);
    for (int round = 0;; round++) {
        x = substitute(add(x, ROUND_KEY(keys, round)));
        if (round == rounds - 1)
            break;
        x = mix(x);
    }
    store_state(out, add(x, keys));
}

CH_INLINE void decrypt_block(CH_KEYS uint8_t *keys, uint8_t *out, const uint8_t *in,
                             uint8_t rounds) {
    state x = add(load_state(in), keys);
    for (int round = rounds - 1;; round--) {
        x = add(substitute(x), ROUND_KEY(keys, round));
        if (round == 0)
            break;
        x = unmix(x);
    }
    store_state(out, add(x, keys));
}

CH_BLOCKWISE(pride, 8, (20), .key_size = 16, .schedule_size = 8 + 20 * 8, .constant_time = true);
