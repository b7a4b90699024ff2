/* CTR and EAX, for every block cipher. */
#ifndef CH_MODES_H
#define CH_MODES_H

#include "cipher.h"

/* The whole block counts up, big-endian, from `counter`. */
void ch_ctr(const ch_cipher *cipher, CH_KEYS void *schedule, const uint8_t *counter, uint8_t *out,
            const uint8_t *in, size_t size);

/* What EAX can work out from the key alone. */
typedef struct {
    const ch_cipher *cipher;
    CH_KEYS void *schedule;
    uint8_t masks[2][CH_MAX_BLOCK];    /* CMAC's subkeys: for a whole last block, a padded one */
    uint8_t prefixes[3][CH_MAX_BLOCK]; /* CMAC's state after the block that holds 0, 1 or 2 */
#if CH_HOSTED
    uint8_t no_associated[CH_MAX_BLOCK]; /* the CMAC of empty associated data */
#endif
} ch_eax;

/* False if CMAC has no doubling constant for the block size. */
bool ch_eax_init(ch_eax *eax, const ch_cipher *cipher, CH_KEYS void *schedule);
/* The nonce has any length. The tag is one block, and follows the ciphertext. */
void ch_eax_seal(const ch_eax *eax, const ch_message *message);
/* Writes nothing unless the tag verifies. */
bool ch_eax_open(const ch_eax *eax, const ch_message *message);

#endif
