/* The loops of a sliced kernel with 8-byte blocks. Slicing deals a group of ROWS vectors of blocks
 * out so that each vector holds the same part of every block. Before this, include slices.h, and
 * block64.h for work that is too short or serial, and define
 *
 *     slice(u8v x[ROWS]), unslice
 *     encrypt_groups(const void *schedule, u8v x[][ROWS], int groups), decrypt_groups
 *
 * and GROUPS, the number of groups that it takes to keep the vector units busy. */

#define GROUP_SIZE (ROWS * CH_WIDTH)

/* A group costs about as much as this many blocks, one by one. */
#define FEW_BLOCKS 2

enum job { ENCRYPT, DECRYPT, COUNT };

/* `counter` serves COUNT, which XORs `in` with the key stream. */
CH_INLINE void run_groups(enum job job, int groups, const void *schedule, uint64_t counter,
                          uint8_t *out, const uint8_t *in) {
    const u8v big_endian = ch_lanes((u8x16){7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8});
    static const uint64_t steps[] = {0, 1, 2, 3, 4, 5, 6, 7};
    u64v counters = (u64v)ch_load(steps) + counter;
    u8v x[GROUPS][ROWS];
    EACH_GROUP(g, groups) {
        EACH_ROW(i) {
            x[g][i] = job == COUNT ? ch_shuffle((u8v)counters, big_endian)
                                   : ch_load(in + g * GROUP_SIZE + i * CH_WIDTH);
            counters += CH_WIDTH / 8;
        }
        slice(x[g]);
    }
    if (job == DECRYPT)
        decrypt_groups(schedule, x, groups);
    else
        encrypt_groups(schedule, x, groups);
    EACH_GROUP(g, groups) {
        unslice(x[g]);
        EACH_ROW(i) {
            size_t at = g * GROUP_SIZE + i * CH_WIDTH;
            ch_store(out + at, job == COUNT ? x[g][i] ^ ch_load(in + at) : x[g][i]);
        }
    }
}

CH_INLINE void run(enum job job, const void *schedule, uint64_t counter, uint8_t *out,
                   const uint8_t *in, size_t size) {
    enum { STRIDE = GROUPS * GROUP_SIZE };
    /* Decryption serves no mode, so it gets no second copy of the rounds. */
    for (; GROUPS > 1 && job != DECRYPT && size >= STRIDE; size -= STRIDE) {
        run_groups(job, GROUPS, schedule, counter, out, in);
        in += STRIDE, out += STRIDE, counter += STRIDE / 8;
    }
    uint8_t spare[GROUP_SIZE];
    for (size_t step; size; in += step, out += step, size -= step, counter += GROUP_SIZE / 8) {
        bool whole = size >= GROUP_SIZE;
        step = whole ? GROUP_SIZE : size;
        if (job != COUNT && size <= 8 * FEW_BLOCKS) {
            (job == DECRYPT ? decrypt_blocks : encrypt_blocks)(schedule, out, in, size / 8);
            break;
        }
        if (!whole)
            ch_copy(spare, in, size);
        run_groups(job, 1, schedule, counter, whole ? out : spare, whole ? in : spare);
        if (!whole)
            ch_copy(out, spare, size);
    }
}

static void encrypt_sliced(const void *schedule, uint8_t *out, const uint8_t *in, size_t blocks) {
    run(ENCRYPT, schedule, 0, out, in, 8 * blocks);
}

static void decrypt_sliced(const void *schedule, uint8_t *out, const uint8_t *in, size_t blocks) {
    run(DECRYPT, schedule, 0, out, in, 8 * blocks);
}

static void ctr_sliced(const void *schedule, const uint8_t *counter, uint8_t *out,
                       const uint8_t *in, size_t size) {
    run(COUNT, schedule, ch_load64_be(counter), out, in, size);
}

/* The end of a tuned CH_CIPHER. `serial` is its CBC-MAC, which cannot be sliced. */
#define SLICED_FIELDS(serial)                                                                      \
    .needs = CH_NEEDS, .block_size = 8, .encrypt = encrypt_sliced, .decrypt = decrypt_sliced,      \
    .ctr = ctr_sliced, .chain = serial
