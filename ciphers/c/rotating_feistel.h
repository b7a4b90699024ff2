/* The network of LBlock, and of TWINE once its nibbles are reordered: each round rotates one half
 * by a byte and adds a function of the other half and the round key. */
#ifndef CH_ROTATING_FEISTEL_H
#define CH_ROTATING_FEISTEL_H

#include "cipher.h"

typedef struct {
    uint32_t a, b;
} halves;

typedef uint32_t feistel_function(uint32_t);

CH_INLINE halves feistel_forward(halves x, CH_KEYS uint32_t *key, int rounds, feistel_function *f) {
    for (CH_KEYS uint32_t *end = key + rounds; key < end; key += 2) {
        x.b = ch_rotl32(x.b, 8) ^ f(x.a ^ key[0]);
        x.a = ch_rotl32(x.a, 8) ^ f(x.b ^ key[1]);
    }
    return x;
}

CH_INLINE halves feistel_backward(halves x, CH_KEYS uint32_t *first, int rounds,
                                  feistel_function *f) {
    for (CH_KEYS uint32_t *key = first + rounds; key > first; key -= 2) {
        x.a = ch_rotr32(x.a ^ f(x.b ^ key[-1]), 8);
        x.b = ch_rotr32(x.b ^ f(x.a ^ key[-2]), 8);
    }
    return x;
}

#endif
