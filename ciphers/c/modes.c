#include "modes.h"

/* Bytes of key stream made at a time for a cipher with no `ctr` of its own. */
#define STREAM_SIZE (CH_HOSTED ? 512 : CH_MAX_BLOCK)

enum { NONCE, ASSOCIATED, CIPHERTEXT };

static void increment(uint8_t *number, size_t size) {
    /* EAX's counter is secret, so the carry takes no branch. */
    unsigned carry = 1;
    while (size--) {
        carry += number[size];
        number[size] = (uint8_t)carry;
        carry >>= 8;
    }
}

#if CH_HOSTED
/* Only the first `words` of the counter are copied: with `low`, they cover a block of `n` bytes. */
CH_INLINE size_t write_counters(uint8_t *to, const uint8_t *counter, int words, uint32_t low,
                                size_t n, size_t size) {
    uint32_t high[3];
    size_t blocks = 0;
    ch_copy(high, counter, sizeof high);
    for (const uint8_t *end = to + size; to < end; to += n, blocks++) {
        CH_UNROLL(3) for (int i = 0; i < words; i++) ch_store32_le(to + 4 * i, high[i]);
        ch_store32_be(to + n - 4, low + (uint32_t)blocks);
    }
    return blocks;
}

static void ctr_by_blocks(const ch_cipher *cipher, const void *schedule, const uint8_t *counter,
                          uint8_t *out, const uint8_t *in, size_t size) {
    size_t n = cipher->block_size, most = STREAM_SIZE / n * n;
    uint8_t stream[STREAM_SIZE + 4]; /* three words overrun a block of 9 to 11 bytes */
    uint32_t low = ch_load32_be(counter + n - 4);
    for (size_t step; size; in += step, out += step, size -= step) {
        step = size < most ? size : most;
        size_t blocks = n <= 8 ? write_counters(stream, counter, 1, low, n, step)
                               : write_counters(stream, counter, 3, low, n, step);
        cipher->encrypt(schedule, stream, stream, blocks);
        ch_xor(out, in, stream, step);
        low += blocks;
    }
}

void ch_ctr(const ch_cipher *cipher, const void *schedule, const uint8_t *start, uint8_t *out,
            const uint8_t *in, size_t size) {
    size_t n = cipher->block_size;
    uint8_t counter[CH_MAX_BLOCK] = {0};
    ch_copy(counter, start, n);
    while (size) {
        /* A run ends where the last four bytes wrap, which one block in 2^32 does. Only then
         * does timing tell anything of the counter. */
        uint64_t room = ((uint64_t)~ch_load32_be(counter + n - 4) + 1) * n;
        bool wraps = room < size;
        CH_DECLASSIFY(&wraps, sizeof wraps);
        size_t run = wraps ? (size_t)room : size;
        if (cipher->ctr)
            cipher->ctr(schedule, counter, out, in, run);
        else
            ctr_by_blocks(cipher, schedule, counter, out, in, run);
        if (!wraps)
            break;
        ch_store32_be(counter + n - 4, 0);
        increment(counter, n - 4);
        in += run, out += run, size -= run;
    }
}
#else
void ch_ctr(const ch_cipher *cipher, CH_KEYS void *schedule, const uint8_t *start, uint8_t *out,
            const uint8_t *in, size_t size) {
    uint8_t n = cipher->block_size, counter[CH_MAX_BLOCK], stream[CH_MAX_BLOCK];
    ch_copy(counter, start, n);
    for (;; in += n, out += n, size -= n) {
        cipher->encrypt(schedule, stream, counter, 1);
        ch_xor(out, in, stream, size < n ? size : n);
        if (size <= n)
            break;
        increment(counter, n);
    }
}
#endif

/* The low terms of the first irreducible polynomial of least weight. */
static unsigned doubling_constant(size_t n) {
    return n == 16   ? 0x87
           : n == 12 ? 0x641
           : n == 10 ? 0x215
           : n == 8  ? 0x1B
           : n == 6  ? 0x2D
           : n == 4  ? 0x8D
                     : 0;
}

static void double_block(uint8_t *out, const uint8_t *in, size_t n) {
    unsigned reduction = doubling_constant(n) & -(unsigned)(in[0] >> 7);
    for (size_t i = 0; i < n - 1; i++)
        out[i] = (uint8_t)(in[i] << 1 | in[i + 1] >> 7);
    out[n - 1] = (uint8_t)(in[n - 1] << 1 ^ reduction);
    out[n - 2] ^= (uint8_t)(reduction >> 8);
}

static void chain(const ch_eax *eax, uint8_t *state, const uint8_t *in, size_t blocks) {
    const ch_cipher *cipher = eax->cipher;
    if (CH_HOSTED && cipher->chain) {
        cipher->chain(eax->schedule, state, in, blocks);
        return;
    }
    for (; blocks--; in += cipher->block_size) {
        ch_xor(state, state, in, cipher->block_size);
        cipher->encrypt(eax->schedule, state, state, 1);
    }
}

/* The CMAC of a block that holds `part`, followed by `in`. */
static void omac(const ch_eax *eax, uint8_t part, uint8_t *state, const uint8_t *in, size_t size) {
    size_t n = eax->cipher->block_size;
    uint8_t last[CH_MAX_BLOCK] = {0};
    if (size == 0) {
        ch_copy(state, eax->masks[0], CH_MAX_BLOCK);
        last[n - 1] = part;
    } else {
        size_t blocks = (size - 1) / n, rest = size - blocks * n;
        ch_copy(last, in + blocks * n, rest);
        if (rest < n)
            last[rest] = 0x80;
        ch_xor(last, last, eax->masks[rest < n], CH_MAX_BLOCK);
        ch_copy(state, eax->prefixes[part], CH_MAX_BLOCK);
        if (blocks)
            chain(eax, state, in, blocks);
    }
    chain(eax, state, last, 1);
}

bool ch_eax_init(ch_eax *eax, const ch_cipher *cipher, CH_KEYS void *schedule) {
    size_t n = cipher->block_size;
    if (!doubling_constant(n))
        return false;
    ch_fill(eax, 0, sizeof *eax);
    eax->cipher = cipher;
    eax->schedule = schedule;
    for (uint8_t part = NONCE; part <= CIPHERTEXT; part++) {
        eax->prefixes[part][n - 1] = part;
        cipher->encrypt(schedule, eax->prefixes[part], eax->prefixes[part], 1);
    }
    double_block(eax->masks[0], eax->prefixes[0], n);
    double_block(eax->masks[1], eax->masks[0], n);
#if CH_HOSTED
    omac(eax, ASSOCIATED, eax->no_associated, NULL, 0);
#endif
    return true;
}

/* Sets `counter` from the nonce, and `tag` to all of the tag but the ciphertext's share. */
static void begin(const ch_eax *eax, const ch_message *m, uint8_t *counter, uint8_t *tag) {
    omac(eax, NONCE, counter, m->nonce, m->nonce_size);
#if CH_HOSTED
    if (!m->associated_size) {
        ch_copy(tag, eax->no_associated, CH_MAX_BLOCK);
        return;
    }
#endif
    omac(eax, ASSOCIATED, tag, m->associated, m->associated_size);
}

static void finish(const ch_eax *eax, uint8_t *tag, const uint8_t *counter,
                   const uint8_t *ciphertext, size_t size) {
    uint8_t mac[CH_MAX_BLOCK];
    omac(eax, CIPHERTEXT, mac, ciphertext, size);
    ch_xor(tag, tag, counter, CH_MAX_BLOCK);
    ch_xor(tag, tag, mac, CH_MAX_BLOCK);
}

void ch_eax_seal(const ch_eax *eax, const ch_message *m) {
    uint8_t counter[CH_MAX_BLOCK], tag[CH_MAX_BLOCK];
    begin(eax, m, counter, tag);
    ch_ctr(eax->cipher, eax->schedule, counter, m->out, m->in, m->size);
    finish(eax, tag, counter, m->out, m->size);
    ch_copy(m->out + m->size, tag, eax->cipher->block_size);
}

bool ch_eax_open(const ch_eax *eax, const ch_message *m) {
    uint8_t counter[CH_MAX_BLOCK], tag[CH_MAX_BLOCK];
    begin(eax, m, counter, tag);
    finish(eax, tag, counter, m->in, m->size);
    if (!ch_equal(tag, m->in + m->size, eax->cipher->block_size))
        return false;
    ch_ctr(eax->cipher, eax->schedule, counter, m->out, m->in, m->size);
    return true;
}
