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

CH_INLINE void run_groups(ch_job job, const void *schedule, ch_counters *counters, uint8_t *out,
                          const uint8_t *in, int groups) {
    u8v x[GROUPS][ROWS];
    EACH_GROUP(g, groups) {
        ch_load_rows(job, counters, x[g], in + g * GROUP_SIZE, ROWS);
        slice(x[g]);
    }
    if (job == CH_DECRYPT)
        decrypt_groups(schedule, x, groups);
    else
        encrypt_groups(schedule, x, groups);
    EACH_GROUP(g, groups) {
        unslice(x[g]);
        ch_store_rows(job, out + g * GROUP_SIZE, x[g], in + g * GROUP_SIZE, ROWS);
    }
}

CH_INLINE void run(ch_job job, const void *schedule, const uint8_t *counter, uint8_t *out,
                   const uint8_t *in, size_t size) {
    enum { STRIDE = GROUPS * GROUP_SIZE };
    if (job != CH_CTR && size <= 8 * FEW_BLOCKS) {
        (job == CH_DECRYPT ? decrypt_blocks : encrypt_blocks)(schedule, out, in, size / 8);
        return;
    }
    ch_counters counters = job == CH_CTR ? ch_count_from(counter, 8) : (ch_counters){0};
    /* Decryption serves no mode, so it gets no second copy of the rounds. */
    for (; GROUPS > 1 && job != CH_DECRYPT && size >= STRIDE;
         in += STRIDE, out += STRIDE, size -= STRIDE)
        run_groups(job, schedule, &counters, out, in, GROUPS);
#define ONE_GROUP(...) run_groups(__VA_ARGS__, 1)
    CH_EACH_BATCH(ONE_GROUP, GROUP_SIZE, job, schedule, &counters, out, in, size);
}
CH_JOBS(_sliced, run, 8)

/* A CBC-MAC cannot be sliced. */
#ifndef chain_sliced
#define chain_sliced chain_blocks
#endif

/* The end of a tuned CH_CIPHER. */
#define SLICED_FIELDS CH_JOB_FIELDS(_sliced), .block_size = 8, .ctr = ctr_sliced
