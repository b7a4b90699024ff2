/* The descriptor of a portable cipher that is written one block at a time.
 *
 * The file defines three functions, and each variant passes them its own `settings`:
 *     set_key(schedule, key, settings...)
 *     encrypt_block(schedule, out, in, settings...)    `out` may be `in`
 *     decrypt_block(schedule, out, in, settings...)
 * CH_BLOCKWISE(rc5_32_12, 8, (12), .key_size = 16, .schedule_size = 104);
 *
 * A round that mostly waits for its look-ups leaves time for other blocks. Such a cipher defines
 * CH_SIDE_BY_SIDE as their number first, and its block functions take `lanes` before the settings.
 */
#ifndef CH_BLOCKWISE_H
#define CH_BLOCKWISE_H

#include "cipher.h"

#define CH_UNPACK(...) __VA_ARGS__

#ifndef CH_SIDE_BY_SIDE
#define CH_EACH_BLOCK(name, function, size, settings)                                              \
    static void name(CH_KEYS void *schedule, uint8_t *out, const uint8_t *in, size_t blocks) {     \
        for (; blocks--; in += size, out += size)                                                  \
            function(schedule, out, in, CH_UNPACK settings);                                       \
    }
#else
#define CH_LANES (CH_HOSTED ? CH_SIDE_BY_SIDE : 1)
#define CH_EACH_LANE(i, ...) CH_UNROLL(4) for (int i = 0; i < lanes; i++) __VA_ARGS__
#define CH_EACH_BLOCK(name, function, size, settings)                                              \
    static void name(CH_KEYS void *schedule, uint8_t *out, const uint8_t *in, size_t blocks) {     \
        for (; CH_LANES > 1 && blocks >= CH_LANES; blocks -= CH_LANES) {                           \
            function(schedule, out, in, CH_LANES, CH_UNPACK settings);                             \
            in += CH_LANES * size, out += CH_LANES * size;                                         \
        }                                                                                          \
        for (; blocks--; in += size, out += size)                                                  \
            function(schedule, out, in, 1, CH_UNPACK settings);                                    \
    }
#endif

#define CH_BLOCKWISE(variant, size, settings, ...)                                                 \
    static void expand_##variant(void *schedule, const uint8_t *key) {                             \
        set_key(schedule, key, CH_UNPACK settings);                                                \
    }                                                                                              \
    CH_EACH_BLOCK(encrypt_##variant, encrypt_block, size, settings)                                \
    CH_EACH_BLOCK(decrypt_##variant, decrypt_block, size, settings)                                \
    CH_CIPHER(variant, portable, .block_size = size, .expand_key = expand_##variant,               \
              .encrypt = encrypt_##variant, .decrypt = decrypt_##variant, __VA_ARGS__)

#endif
