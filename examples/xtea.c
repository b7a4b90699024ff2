/* A plug-in in C: XTEA (Needham and Wheeler, 1997). Its vectors are in xtea.toml.
 *
 *     cipherhop run --plugin examples/xtea.c --ciphers xtea,speck
 */
#include "cipher.h"

#define CYCLES 32
#define DELTA 0x9E3779B9

static void expand_key(void *schedule, const uint8_t *key) {
    uint32_t *round_key = schedule, sum = 0;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        *round_key++ = sum + ch_load32_be(key + 4 * (sum & 3));
        sum += DELTA;
        *round_key++ = sum + ch_load32_be(key + 4 * (sum >> 11 & 3));
    }
}

CH_INLINE uint32_t mix(uint32_t x, uint32_t round_key) {
    return ((x << 4 ^ x >> 5) + x) ^ round_key;
}

static void encrypt(CH_KEYS void *schedule, uint8_t *out, const uint8_t *in, size_t blocks) {
    CH_KEYS uint32_t *round_keys = schedule;
    for (; blocks--; in += 8, out += 8) {
        uint32_t y = ch_load32_be(in), z = ch_load32_be(in + 4);
        for (int i = 0; i < 2 * CYCLES; i += 2) {
            y += mix(z, round_keys[i]);
            z += mix(y, round_keys[i + 1]);
        }
        ch_store32_be(out, y);
        ch_store32_be(out + 4, z);
    }
}

static void decrypt(CH_KEYS void *schedule, uint8_t *out, const uint8_t *in, size_t blocks) {
    CH_KEYS uint32_t *round_keys = schedule;
    for (; blocks--; in += 8, out += 8) {
        uint32_t y = ch_load32_be(in), z = ch_load32_be(in + 4);
        for (int i = 2 * CYCLES - 2; i >= 0; i -= 2) {
            z -= mix(y, round_keys[i + 1]);
            y -= mix(z, round_keys[i]);
        }
        ch_store32_be(out, y);
        ch_store32_be(out + 4, z);
    }
}

CH_CIPHER(xtea, portable, .key_size = 16, .block_size = 8, .schedule_size = 2 * CYCLES * 4,
          .constant_time = true, .expand_key = expand_key, .encrypt = encrypt, .decrypt = decrypt);
