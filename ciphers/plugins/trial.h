/* A program that tries a new C plug-in in a process of its own, for the faults that would corrupt
 * or kill cipherhop's. It is a header only so that it stays out of the extension's build. */
#include "cipher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 3, GUARD = 1 << 16, FILL = 0xA5 };

static const ch_cipher *cipher;

static void require(bool holds, const char *fault) {
    if (!holds) {
        fprintf(stderr, "%s %s\n", cipher->name, fault);
        exit(EXIT_FAILURE);
    }
}

static uint8_t *guarded(size_t size) {
    size = (size / GUARD + 2) * GUARD;
    return memset(aligned_alloc(GUARD, size), FILL, size);
}

static bool untouched(const uint8_t *guard) {
    return guard[0] == FILL && !memcmp(guard, guard + 1, GUARD - 1);
}

static void try_blocks(ch_blocks_fn *function, const uint8_t *schedule, const uint8_t *in) {
    const size_t size = BLOCKS * cipher->block_size;
    uint8_t *apart = guarded(size), *in_place = memcpy(guarded(size), in, size);
    function(schedule, apart, in, BLOCKS);
    require(untouched(apart + size), "writes past its output: check .block_size");
    function(schedule, in_place, in_place, BLOCKS);
    require(!memcmp(apart, in_place, size), "gives another result when `out` is `in`");
}

static void try_sealing(const uint8_t *schedule, const uint8_t *in) {
    enum { SIZE = 37 };
    uint8_t *sealed = guarded(SIZE + cipher->tag_size), *opened = guarded(SIZE);
    ch_message message = {in, in, in, sealed, cipher->nonce_size, 0, SIZE};
    cipher->seal(schedule, &message);
    require(untouched(sealed + SIZE + cipher->tag_size), "writes past its tag: check .tag_size");
    message.in = sealed, message.out = opened;
    cipher->open(schedule, &message);
    require(untouched(opened + SIZE), "writes past the plaintext that it opens");
}

static void try_cipher(const uint8_t *in) {
    const size_t size = cipher->schedule_size;
    uint8_t *schedule = guarded(size + cipher->decryption_size);
    cipher->expand_key(schedule, in);
    require(untouched(schedule + size), "writes past its key schedule: raise .schedule_size");
    if (cipher->prepare_decryption)
        cipher->prepare_decryption(schedule);
    require(untouched(schedule + size + cipher->decryption_size),
            "writes past its key schedule: raise .decryption_size");
    if (cipher->block_size && cipher->encrypt && cipher->decrypt) {
        try_blocks(cipher->encrypt, schedule, in);
        try_blocks(cipher->decrypt, schedule, in);
    } else if (cipher->seal && cipher->open)
        try_sealing(schedule, in);
}

int main(void) {
    uint8_t in[BLOCKS * UINT8_MAX];
    for (size_t i = 0; i < sizeof in; i++)
        in[i] = (uint8_t)(i * 29 + 1);
    /* The binding refuses a descriptor that lacks a function, and says which are needed. */
    for (const ch_entry *entry = ch_registry(); entry; entry = entry->next) {
        cipher = entry->cipher;
        if (cipher->expand_key && !(cipher->needs & ~ch_cpu_features()))
            try_cipher(in);
    }
    return EXIT_SUCCESS;
}
