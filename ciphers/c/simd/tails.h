/* For kernels whose batch costs more than a few blocks of the portable code. */
#ifndef CH_TAILS_H
#define CH_TAILS_H

#include "../modes.h"

/* Gives `portable` what is left over after whole batches, if that is at most `few` blocks of `n`
 * bytes. Returns the size that remains for the kernel. */
CH_INLINE size_t ch_leave_tail(const ch_cipher *portable, size_t n, size_t batch, size_t few,
                               ch_job job, const void *keys, const uint8_t *counter, uint8_t *out,
                               const uint8_t *in, size_t size) {
    size_t tail = size % batch, at = size - tail;
    if (!tail || tail > few * n)
        return size;
    if (job == CH_CTR) {
        uint8_t later[CH_MAX_BLOCK];
        ch_copy(later, counter, n);
        ch_store32_be(later + n - 4, ch_load32_be(counter + n - 4) + (uint32_t)(at / n));
        ch_ctr(portable, keys, later, out + at, in + at, tail);
    } else {
        ch_blocks_fn *serial = job == CH_DECRYPT ? portable->decrypt : portable->encrypt;
        serial(keys, out + at, in + at, tail / n);
    }
    return at;
}

/* A CBC-MAC by `portable`, which spares each block the way through the kernel. */
CH_INLINE void ch_chain_by(const ch_cipher *portable, size_t n, const void *keys, uint8_t *state,
                           const uint8_t *in, size_t blocks) {
    for (; blocks--; in += n) {
        ch_xor(state, state, in, n);
        portable->encrypt(keys, state, state, 1);
    }
}

#endif
