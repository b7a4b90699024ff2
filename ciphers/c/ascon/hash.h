/* Ascon-Hash256 (NIST SP 800-232). */
#ifndef CH_ASCON_HASH_H
#define CH_ASCON_HASH_H

#include "../bytes.h"

void ch_ascon_hash256(uint8_t digest[32], const uint8_t *in, size_t size);

#endif
