/* Ascon-AEAD128 (NIST SP 800-232). */
#include "../cipher.h"

static void permute(uint64_t *s, uint8_t rounds) {
    uint64_t a = s[0], b = s[1], c = s[2], d = s[3], e = s[4];
    for (uint8_t constant = rounds == 12 ? 0xf0 : 0xb4; constant != 0x3c; constant -= 15) {
        c ^= constant;
        a ^= e, e ^= d, c ^= b;
        uint64_t v = a ^ (~b & c), w = b ^ (~c & d), x = c ^ (~d & e), y = d ^ (~e & a),
                 z = e ^ (~a & b);
        w ^= v, v ^= z, y ^= x, x = ~x;
        a = v ^ ch_rotr64(v, 19) ^ ch_rotr64(v, 28);
        b = w ^ ch_rotr64(w, 61) ^ ch_rotr64(w, 39);
        c = x ^ ch_rotr64(x, 1) ^ ch_rotr64(x, 6);
        d = y ^ ch_rotr64(y, 10) ^ ch_rotr64(y, 17);
        e = z ^ ch_rotr64(z, 7) ^ ch_rotr64(z, 41);
    }
    s[0] = a, s[1] = b, s[2] = c, s[3] = d, s[4] = e;
}

static void run(CH_KEYS uint64_t *key, const ch_message *m, bool opening, uint8_t *tag) {
    uint64_t s[5] = {0x00001000808c0001, key[0], key[1], ch_load64_le(m->nonce),
                     ch_load64_le(m->nonce + 8)};
    uint8_t *rate = (uint8_t *)s;
    permute(s, 12);
    s[3] ^= key[0], s[4] ^= key[1];
    if (m->associated_size) {
        for (size_t i = 0; i < m->associated_size; i++) {
            rate[i % 16] ^= m->associated[i];
            if (i % 16 == 15)
                permute(s, 8);
        }
        rate[m->associated_size % 16] ^= 1;
        permute(s, 8);
    }
    rate[39] ^= 0x80;
    for (size_t i = 0; i < m->size; i++) {
        uint8_t in = m->in[i], out = rate[i % 16] ^ in;
        m->out[i] = out;
        rate[i % 16] = opening ? in : out;
        if (i % 16 == 15)
            permute(s, 8);
    }
    rate[m->size % 16] ^= 1;
    s[2] ^= key[0], s[3] ^= key[1];
    permute(s, 12);
    ch_store64_le(tag, s[3] ^ key[0]), ch_store64_le(tag + 8, s[4] ^ key[1]);
}

static void expand_key(void *schedule, const uint8_t *key) {
    ch_copy(schedule, key, 16);
}

static void seal(CH_KEYS void *schedule, const ch_message *m) {
    run(schedule, m, false, m->out + m->size);
}

static bool open_sealed(CH_KEYS void *schedule, const ch_message *m) {
    uint8_t tag[16];
    run(schedule, m, true, tag);
    if (ch_equal(tag, m->in + m->size, 16))
        return true;
    ch_wipe(m->out, m->size);
    return false;
}

CH_CIPHER(ascon_aead128, portable, .constant_time = true, .key_size = 16, .nonce_size = 16,
          .tag_size = 16, .schedule_size = 16, .expand_key = expand_key, .seal = seal,
          .open = open_sealed);
